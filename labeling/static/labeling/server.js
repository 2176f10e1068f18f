/** Requests to the API, and the server's clock as far as this page knows it. */
import { pageData } from "./dom.js";

export const account = pageData("account");

const TIMEOUT_MS = 15000;
let clockOffset = 0;
let lastStamp = 0;

/**
 * @typedef {object} Reply
 * @property {"ok" | "refused" | "unreachable" | "signed-out"} outcome Only the first two are final.
 * @property {any} [body]
 */

/** @param {string} method @param {string} url @param {object} [data] @returns {Promise<Reply>} */
export async function request(method, url, data) {
  try {
    const response = await fetch(url, {
      method,
      body: data && JSON.stringify(data),
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken(), "X-Outbox-Owner": account.owner },
      keepalive: method !== "GET",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    // Without this header the answer is a proxy's or a hotspot's, and says nothing about our request.
    const serverTime = Date.parse(response.headers.get("X-Server-Time") ?? "");
    if (Number.isNaN(serverTime)) return { outcome: "unreachable" };
    clockOffset = serverTime - Date.now();
    const body = await response.json();
    // A vote says when its unit came, since only a suggestion that came with it was in sight.
    for (const unit of (body.next ?? body).units ?? []) if (unit instanceof Object) unit.served_at = new Date(serverTime).toISOString();
    return { outcome: outcomeOf(response.status, body.code), body };
  } catch {
    return { outcome: "unreachable" };
  }
}

/** @param {number} status @param {string} [code] @returns {Reply["outcome"]} */
function outcomeOf(status, code) {
  if (status < 300) return "ok";
  // "permission_denied" is a failed CSRF check, which a new sign-in mends.
  if (status === 401 || code === "permission_denied" || code === "not_authenticated") return "signed-out";
  return status >= 500 || status === 429 ? "unreachable" : "refused";
}

/** Read anew each time, because signing in from another tab changes it. */
function csrfToken() {
  const prefix = `${account.csrfCookie}=`;
  return document.cookie.split("; ").find((cookie) => cookie.startsWith(prefix))?.slice(prefix.length) ?? "";
}

/** The server's time in milliseconds, later with each call. @param {number} notBefore */
export function stamp(notBefore) {
  lastStamp = Math.max(Date.now() + clockOffset, lastStamp + 1, notBefore + 1);
  return lastStamp;
}

/** How long to wait before trying again. @param {number} failures */
export const backoff = (failures) => Math.min(250 * 2 ** failures, 2000);
