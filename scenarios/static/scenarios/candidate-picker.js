/** The answer control of the comparisons: a button, a key and a card for each candidate. */

const TIE = "tie";

/** @param {HTMLElement} root @param {import("labeling/answer.js").Host} host */
export function createAnswer(root, host) {
  const buttons = [...root.querySelectorAll("button")];
  /** @type {string[]} What each button stands for. */
  let values = [];

  buttons.forEach((button, place) => button.addEventListener("click", ({ timeStamp }) => host.choose(values[place], timeStamp)));
  host.texts.addEventListener("click", ({ target, timeStamp }) => {
    const card = target.closest("[data-key]");
    if (card && getSelection().isCollapsed) host.choose(card.dataset.key, timeStamp);
  });

  return {
    reset() {},
    describe: (value) => ({ name: buttons[values.indexOf(value)]?.querySelector(".name").textContent ?? "" }),
    takeKey({ key, timeStamp }) {
      const place = buttons.findIndex((button) => button.ariaKeyShortcuts.split(" ").includes(key.toUpperCase()));
      if (place >= 0) host.choose(values[place], timeStamp);
      return place >= 0;
    },
    show(unit, item) {
      values = [...item.candidates.map(({ key }) => key), TIE];
      buttons.forEach((button, place) => (button.ariaPressed = String(values[place] === unit?.value)));
      for (const card of host.texts.querySelectorAll("[data-key]")) {
        const isTie = unit?.value === TIE;
        card.classList.toggle("marked", card.dataset.key === unit?.value);
        card.querySelector(".chip").textContent = isTie ? root.dataset.tie : card.dataset.key === unit?.value ? root.dataset.chosen : "";
      }
    },
  };
}
