/** Sends files as they are dropped, loses nothing typed into a draft, and shows how far an import is. */

const POLL_MS = 700;

for (const drop of document.querySelectorAll("form.drop")) {
  drop.addEventListener("change", () => drop.requestSubmit());
  for (const type of ["dragenter", "dragleave", "drop"]) drop.addEventListener(type, () => drop.classList.toggle("over", type === "dragenter"));
}

const form = document.querySelector("[data-autosave]")?.closest("form");
let isUnsaved = false;
let isSending = false;
form?.addEventListener("input", () => (isUnsaved = true));
form?.addEventListener("submit", () => (isUnsaved = isSending = false));
form?.addEventListener("htmx:beforeRequest", (event) => {
  if (!isUnsaved) event.preventDefault();
  [isSending, isUnsaved] = [isUnsaved, false];
});
form?.addEventListener("htmx:afterOnLoad", () => (isSending = false));
form?.addEventListener("htmx:sendError", () => (isUnsaved = true));
// Something newer has been chosen meanwhile, which the reply would put back.
form?.addEventListener("htmx:beforeSwap", (event) => isUnsaved && event.preventDefault());
form?.addEventListener("htmx:afterSwap", () => {
  const preview = document.querySelector("iframe");
  preview?.contentWindow.location.replace(preview.src);
});
/** @param {HTMLElement} control */
function isChanged({ type, options, checked, defaultChecked, value, defaultValue }) {
  if (options) return [...options].some((option) => option.defaultSelected && !option.selected);
  return checked !== defaultChecked || (type.startsWith("text") && value !== defaultValue);
}
// Typed before the scripts ran, or put back by the browser.
addEventListener("pageshow", () => [...(form?.elements ?? [])].some(isChanged) && form.dispatchEvent(new Event("input")));
addEventListener("pagehide", () => {
  if (!isUnsaved && !isSending) return;
  const typed = new URLSearchParams(new FormData(form));
  navigator.sendBeacon(location.pathname, typed);
  sessionStorage.setItem(location.pathname, String(typed));
});
// A reload is answered before that last save arrives.
const overtaken = sessionStorage.getItem(location.pathname);
sessionStorage.removeItem(location.pathname);
if (form && overtaken && performance.getEntriesByType("navigation")[0].type === "reload") {
  form.inert = true;
  fetch(location.pathname, { method: "POST", body: new URLSearchParams(overtaken) }).finally(() => location.replace(location.pathname));
}

const meter = document.querySelector("[data-progress]");
async function follow() {
  const { percent } = await fetch(meter.dataset.progress).then((reply) => reply.json(), () => ({}));
  if (percent) meter.firstElementChild.value = percent;
  if (percent === null && "running" in meter.dataset) location.reload();
  else setTimeout(follow, POLL_MS);
}
if (meter && "running" in meter.dataset) follow();
else if (meter) form.addEventListener("submit", () => setTimeout(follow, POLL_MS), { once: true });
