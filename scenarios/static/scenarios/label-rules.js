/** What choosing a label does to the answer. */

/** @typedef {import("labeling/answer.js").Host} Host */

/** @param {HTMLElement} root @param {Host} host */
export function oneLabel(root, host) {
  return {
    isComplete: () => true,
    /** @param {string} id @param {string | null} before @param {number} time */
    pick(id, before, time) {
      if (id !== root.dataset.other || id === before) return host.choose(id, time);
      host.edit({ value: id }, false);
      host.askForNote(root.dataset.question);
    },
  };
}

/** Only the rater knows when they have all that fit, so it moves on by itself at the limit alone. @param {HTMLElement} root @param {Host} host */
export function severalLabels(root, host) {
  const [least, most] = [Number(root.dataset.least), Number(root.dataset.most) || Infinity];
  const flags = [...root.querySelectorAll(".flag")].map(({ dataset }) => dataset.id);
  return {
    isComplete: (/** @type {string[]} */ ids) => ids.length >= least || flags.includes(ids[0]),
    /** @param {string} id @param {string[] | null} before */
    pick(id, before) {
      const others = (before ?? []).filter((one) => one !== id && !flags.includes(one));
      if (before?.includes(id)) return host.edit({ value: others.length ? others : null }, false);
      if (flags.includes(id)) return host.edit({ value: [id] }, true);
      if (others.length >= most) return root.querySelector(".rule").animate({ opacity: [1, 0.2, 1] }, 400);
      const isOther = id === root.dataset.other;
      host.edit({ value: [...others, id] }, others.length + 1 === most && !isOther);
      if (isOther) host.askForNote(root.dataset.question);
    },
  };
}
