/** The answer control of the ranking. The cards stay in their place, and their letters move between the buckets. */
import { watchDrags } from "./dragging.js";

/** @param {HTMLElement} root @param {import("labeling/answer.js").Host} host */
export function createAnswer(root, host) {
  const groups = [...root.querySelectorAll(".buckets")];
  const tray = root.querySelector(".tray");
  for (const node of root.querySelectorAll(".bucket")) node.style.setProperty("--color", node.dataset.color);
  /** @type {{key: string, card: HTMLElement, token: HTMLElement, group: HTMLElement}[]} */
  let candidates = [];
  /** @type {Record<string, string>} */
  let placed = {};
  let shownItem = null;
  let marked = null;

  const bucketsOf = ({ group }) => [...group.querySelectorAll(".bucket")];
  const bucketOf = (candidate, value = placed) => bucketsOf(candidate).find(({ dataset }) => dataset.id === value[candidate.key]);
  const nameOf = (/** @type {HTMLElement} */ bucket) => bucket.querySelector(".name").textContent;
  const isOpen = ({ key }) => !(key in placed);
  const candidateAt = (/** @type {HTMLElement} */ target) => candidates.find(({ card, token }) => card.contains(target) || token === target);

  function mark(candidate, scrolls = true) {
    marked = candidate ?? marked;
    draw();
    if (scrolls) marked.card.scrollIntoView({ block: "nearest", container: "nearest" });
  }

  /** Puts the marked candidate there, or back. Without ties, it swaps with the one that is there. @param {string | undefined} id */
  function put(id) {
    if (!host.isReady()) return;
    const [moved, fillsGap] = [marked, isOpen(marked)];
    const rival = id && !("ties" in root.dataset) && candidates.find(({ key, group }) => group === moved.group && placed[key] === id);
    const changed = { ...placed, ...(rival && { [rival.key]: placed[moved.key] }), [moved.key]: id };
    placed = Object.fromEntries(Object.entries(changed).filter(([, bucket]) => bucket !== undefined));
    const following = candidates.slice(candidates.indexOf(moved) + 1);
    host.edit({ value: Object.keys(placed).length ? placed : null }, fillsGap && !candidates.some(isOpen));
    if (id !== undefined) mark(following.find(isOpen) ?? candidates.find(isOpen) ?? following[0]);
  }

  function draw() {
    for (const group of groups) group.hidden = group !== marked.group;
    for (const candidate of candidates) {
      const { card, token } = candidate;
      const bucket = bucketOf(candidate);
      const holder = (bucket ?? tray).querySelector(".tokens");
      if (token.parentElement !== holder) holder.insertBefore(token, [...holder.children].find((one) => one.textContent > token.textContent) ?? null);
      token.ariaPressed = String(candidate === marked);
      card.classList.toggle("marked", candidate === marked);
      card.querySelector(".chip").textContent = bucket ? nameOf(bucket) : "";
      card.style.setProperty("--color", bucket?.dataset.color ?? "");
    }
  }

  function start(/** @type {import("labeling/item.js").Item} */ item) {
    for (const { token } of candidates) token.remove();
    candidates = item.candidates.map(({ key, group: id }) => {
      const card = host.texts.querySelector(`[data-key="${key}"]`);
      const token = Object.assign(document.createElement("button"), { type: "button", className: "letter", textContent: card.dataset.letter });
      const group = groups.find(({ dataset }) => dataset.id === id) ?? groups[0];
      card.classList.add("movable");
      if (groups.length > 1) card.querySelector(".source").textContent = group.ariaLabel;
      return { key, card, token, group };
    });
    marked = candidates.find(({ key }) => key === marked?.key) ?? candidates[0];
  }

  for (const area of [root, host.texts]) {
    area.addEventListener("click", ({ target }) => {
      const [candidate, bucket] = [candidateAt(target), target.closest(".bucket")];
      if (candidate) mark(candidate, !candidate.card.contains(target));
      else if (bucket) put(bucket.dataset.id);
      else if (tray.contains(target) && !isOpen(marked)) put(undefined);
    });
  }
  watchDrags(
    ({ target, pointerType }) => {
      const candidate = candidateAt(target);
      // A finger on the text means to scroll.
      if (!candidate || !host.isReady() || (pointerType === "touch" && !target.closest(".letter"))) return null;
      mark(candidate, false);
      return Object.assign(document.createElement("span"), { className: "letter ghost", textContent: candidate.token.textContent });
    },
    ".bucket, .tray",
    (zone) => zone.dataset.id !== placed[marked.key] && put(zone.dataset.id),
  );

  return {
    reset: () => mark(candidates.find(isOpen) ?? candidates[0], false),
    isComplete: (value) => !("complete" in root.dataset) || Object.keys(value).length === candidates.length,
    describe(value) {
      const sorted = candidates.filter((candidate) => bucketOf(candidate, value));
      return { name: sorted.map((candidate) => `${candidate.token.textContent}: ${nameOf(bucketOf(candidate, value))}`).join(", ") };
    },
    takeKey({ key }) {
      if (!marked) return false;
      const bucket = /^[1-9]$/.test(key) && bucketsOf(marked)[Number(key) - 1];
      if (bucket) put(bucket.dataset.id);
      else if (key === "Delete") put(undefined);
      else if (/^Arrow(Up|Down)$/.test(key)) mark(candidates[candidates.indexOf(marked) + (key === "ArrowUp" ? -1 : 1)]);
      else return false;
      return true;
    },
    show(unit, item) {
      if (item !== shownItem) start(item);
      [shownItem, placed] = [item, unit?.value ?? {}];
      draw();
    },
  };
}
