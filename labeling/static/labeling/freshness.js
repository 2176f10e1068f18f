/** Notices when the server's item is no longer the one on the page: after a refusal, a split or a merge. */
import { outbox } from "./outbox.js";
import { request } from "./server.js";

// Each save says how the item stands, so only an idle page has to ask.
const IDLE_MS = 5000;

/** @param {import("./session.js").Session} session */
export function keepFresh(session) {
  let timer = 0;

  /** @param {{id: number, version: number}} [stored] */
  function compare(stored) {
    if (stored && stored.id === session.item?.id && stored.version > session.item.version) session.catchUp();
    clearTimeout(timer);
    timer = setTimeout(ask, IDLE_MS);
  }

  async function ask() {
    if (document.hidden || !session.isAtRest) return compare();
    const { outcome, body } = await request("GET", `${session.setup.api}/queue/${session.item.id}/version`);
    if (outcome === "refused" || (outcome === "ok" && body.closed !== session.item.closed)) session.catchUp();
    compare(outcome === "ok" ? body : undefined);
  }

  outbox.addEventListener("saved", ({ detail }) => compare(detail.item));
  outbox.addEventListener("refused", ({ detail }) => session.item?.unit(detail.unit) && session.catchUp());
  document.addEventListener("visibilitychange", ask);
  addEventListener("pageshow", ({ persisted }) => persisted && session.catchUp());
  compare();
}
