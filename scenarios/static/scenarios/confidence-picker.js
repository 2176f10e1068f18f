/** The label picker, followed by how sure the rater is. */
import { createAnswer as createPicker } from "./label-picker.js";

/** @param {HTMLElement} root @param {import("labeling/answer.js").Host} host */
export function createAnswer(root, host) {
  const buttons = [...root.querySelectorAll("[data-confidence]")];
  const options = root.querySelectorAll(".label").length;
  let unit = null;

  function choose(/** @type {string} */ value) {
    if (value === unit.value) host.edit({ value: null, confidence: null }, false);
    else host.edit({ value }, unit.value === null && unit.confidence !== null);
  }

  function setConfidence(/** @type {HTMLElement} */ button) {
    if (!host.isReady()) return;
    const confidence = Number(button.dataset.confidence);
    const withdraws = confidence === unit.confidence;
    host.edit({ value: unit.value, confidence: withdraws ? null : confidence }, !withdraws && unit.value !== null);
  }

  const picker = createPicker(root, { ...host, choose });
  for (const button of buttons) button.addEventListener("click", () => setConfidence(button));
  return {
    ...picker,
    takeKey(event) {
      const button = buttons.find((one) => one.ariaKeyShortcuts === event.key && Number(event.key) > options);
      if (button) setConfidence(button);
      return Boolean(button) || picker.takeKey(event);
    },
    show(shown, item) {
      unit = shown;
      picker.show(shown, item);
      for (const button of buttons) button.ariaPressed = String(Number(button.dataset.confidence) === unit?.confidence);
    },
  };
}
