/** The keyboard. No key fires while a note is typed, and none repeats when it is held. */

/**
 * @param {Record<string, (event: KeyboardEvent) => void>} actions By `KeyboardEvent.key`.
 * @param {(event: KeyboardEvent) => boolean} offer The task type's own keys; says whether it took the key.
 */
export function bindKeys(actions, offer) {
  let lastTaken = "";

  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    // Wherever the key has put the focus: a held comma must not fill the note, nor a held Enter press a button.
    if (event.repeat && (event.key === lastTaken || (event.key === "Enter" && target.matches("button, a")))) {
      return event.preventDefault();
    }
    lastTaken = "";
    const withModifier = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (event.isComposing || withModifier || document.querySelector("dialog[open]")) return;
    if (target.matches("textarea")) {
      if (event.key === "Escape") target.blur();
      return;
    }
    if (event.repeat || !(offer(event) || runAction(event, target))) return;
    lastTaken = event.key;
    event.preventDefault();
    // Whoever uses these keys means "next" by Enter, not the button that Tab left the focus on.
    if (target.matches("a, button:not(.strip *)") && document.activeElement === target) target.blur();
  });

  /** @param {KeyboardEvent} event @param {HTMLElement} target */
  function runAction(event, target) {
    const { key } = event;
    const isForSlider = target.matches("input[type=range]") && key.startsWith("Arrow");
    const belongsToTarget = isForSlider || target.matches("input[type=search]") || (key === "Enter" && target.matches("a, button:not(.strip *)"));
    if (belongsToTarget || !Object.hasOwn(actions, key)) return false;
    actions[key](event);
    return true;
  }

  // A clicked control gives the focus back, or the next Enter would press it again.
  document.addEventListener("click", (event) => {
    const control = /** @type {HTMLElement} */ (event.target).closest("button, input[type=checkbox], input[type=range]");
    if (event.detail > 0 && control instanceof HTMLElement) control.blur();
  }, { capture: true });
}
