/** The co-pilot's card. It only ever draws what came with the unit, and selects nothing. */

/** @param {HTMLElement} root @param {import("labeling/panels.js").PanelHost} host @returns {import("labeling/panels.js").Panel} */
export function createPanel(root, host) {
  const find = (/** @type {string} */ selector) => root.querySelector(selector);
  const thumbs = [...root.querySelectorAll("[data-helpful]")];
  const { acceptKey } = root.dataset;
  /** @type {import("labeling/item.js").Unit | null} */
  let unit = null;

  function draw() {
    const suggestion = unit?.suggestion;
    if (suggestion) root.hidden = false;
    find(".nothing").hidden = !unit || Boolean(suggestion);
    find(".proposal").hidden = !suggestion;
    if (!suggestion) return;
    const { label, label_2: second, rationale, evidence, helpful } = suggestion;
    find(".accept strong").textContent = find(".accept").title = host.describe(label).name;
    find(".rationale").textContent = rationale;
    find("q").textContent = evidence;
    find("q").hidden = !evidence;
    find(".second").hidden = second === null;
    find(".second button").textContent = second === null ? "" : host.describe(second).name;
    for (const thumb of thumbs) thumb.ariaPressed = String(String(helpful) === thumb.dataset.helpful);
  }

  /** @param {"label" | "label_2"} which @param {number} time */
  function accept(which, time) {
    if (unit?.suggestion) host.accept(unit.suggestion[which], time);
  }

  /** @param {boolean} helpful The same again takes it back. */
  function judge(helpful) {
    const suggestion = unit?.suggestion;
    if (!suggestion || !host.isReady()) return;
    suggestion.helpful = suggestion.helpful === helpful ? null : helpful;
    host.send(`units/${unit.id}/feedback`, { helpful: suggestion.helpful });
    draw();
  }

  find(".accept kbd").textContent = find(".accept").ariaKeyShortcuts = acceptKey;
  find(".accept").addEventListener("click", ({ timeStamp }) => accept("label", timeStamp));
  find(".second button").addEventListener("click", ({ timeStamp }) => accept("label_2", timeStamp));
  for (const thumb of thumbs) thumb.addEventListener("click", () => judge(thumb.dataset.helpful === "true"));

  return {
    show(current) {
      // With the frame, so that the page is laid out once.
      if (current !== unit && !root.hidden) requestAnimationFrame(() => (find(".reasons").scrollTop = 0));
      unit = current;
      draw();
    },
    takeKey({ key, target, timeStamp }) {
      if (key !== acceptKey || target.matches("input[type=search]")) return false;
      accept("label", timeStamp);
      return true;
    },
  };
}
