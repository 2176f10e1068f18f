/** Tells the rater when the instructions or the descriptions have changed. */
import { byId } from "./dom.js";

/** Resolves once nothing is left to read, so that reading counts as time on no unit. */
export async function readChanges() {
  const dialog = byId("rewording");
  if (!dialog) return;
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

/**
 * The page was drawn with the wording that `stamp` stands for. A dialog would swallow the keys of someone
 * at work, so they get a notice, and a fresh page with the next item.
 * @param {import("./session.js").Session} session @param {string} stamp
 * @returns {(reply: {guidelines?: string}) => void} Takes each reply that says how the guidelines stand.
 */
export function watchGuidelines(session, stamp) {
  const notice = byId("outdated");
  let shownItem = 0;
  session.addEventListener("move", () => {
    if (!notice.hidden && session.item.id !== shownItem) location.reload();
    shownItem = session.item.id;
  });
  return ({ guidelines }) => {
    if (guidelines) notice.hidden = guidelines === stamp;
  };
}
