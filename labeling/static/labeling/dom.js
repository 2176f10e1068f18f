/** @param {string} id @returns {any} */
export const byId = (id) => document.getElementById(id);

/** The data that the template put into the page. @param {string} id */
export const pageData = (id) => JSON.parse(byId(id).textContent);

/**
 * Strings become text nodes, so nothing that a user wrote is ever read as markup.
 * @param {string} tag @param {string} className @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** Fills `%(name)s` in a translated text. @param {string} text @param {object} values */
export const fill = (text, values) => interpolate(text, values, true);
