/** Between the page and the control that a task type's template brings. */
import { byId } from "./dom.js";

/**
 * What the template's module returns from `createAnswer(root, host)`.
 * @typedef {object} Control
 * @property {(unit: import("./item.js").Unit | null, item: import("./item.js").Item) => void} show
 * @property {() => void} reset The rater has arrived at another unit.
 * @property {(event: KeyboardEvent) => boolean} takeKey Says whether the key was used up.
 * @property {import("./item.js").Describe} describe
 * @property {(value: any) => boolean} [isComplete] By default, every answer is.
 *
 * @typedef {object} Host
 * @property {HTMLElement} texts Holds a card for each candidate, with its `data-key`.
 * @property {() => boolean} isReady False while the next unit is on its way, or voting is closed.
 * @property {(value: any, time: number) => void} choose A whole answer. The same one again withdraws it.
 * @property {(changes: {value: any, confidence?: number | null}, isFinal: boolean) => void} edit A final one advances.
 * @property {(question: string) => void} askForNote
 */

const DOUBLE_CLICK_MS = 300;

/** @param {Host} host @returns {Promise<Control>} */
export async function loadAnswer(host) {
  const root = byId("answer");
  let lastClick = 0;
  // The second half of a double click would answer for a unit that nobody has read.
  function dropSecondClick(/** @type {MouseEvent} */ event) {
    const answers = /** @type {HTMLElement} */ (event.target).closest("#answer button, [data-key], [data-answers]");
    if (answers && event.detail > 1 && event.timeStamp - lastClick <= DOUBLE_CLICK_MS) event.stopPropagation();
    lastClick = event.timeStamp;
  }
  document.addEventListener("click", dropSecondClick, { capture: true });
  const { createAnswer } = await import(root.dataset.module);
  return createAnswer(root, host);
}
