/** Between the page and the panels that other apps put above the answer. */

/**
 * What a panel's module returns from `createPanel(root, host)`.
 * @typedef {object} Panel
 * @property {(unit: import("./item.js").Unit | null) => void} show
 * @property {(event: KeyboardEvent) => boolean} takeKey Says whether the key was used up.
 *
 * @typedef {object} PanelHost
 * @property {() => boolean} isReady
 * @property {import("./item.js").Describe} describe
 * @property {(value: any, time: number) => void} accept Decides, and says that the value was a suggestion.
 * @property {(path: string, body: object) => void} send A PUT below the scenario, through the outbox.
 */

/** @param {PanelHost} host @returns {Promise<Panel[]>} */
export function loadPanels(host) {
  const load = async (/** @type {HTMLElement} */ root) => (await import(root.dataset.panel)).createPanel(root, host);
  return Promise.all([...document.querySelectorAll("[data-panel]")].map(load));
}
