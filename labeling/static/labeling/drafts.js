/** Sends files as they are dropped, loses nothing typed into a draft, and shows how far an import is. */

const POLL_MS = 700;

for (const drop of document.querySelectorAll("form.drop")) {
  drop.addEventListener("change", () => drop.requestSubmit());
  for (const type of ["dragenter", "dragleave", "drop"]) drop.addEventListener(type, () => drop.classList.toggle("over", type === "dragenter"));
}

const form = document.querySelector("[data-autosave]")?.closest("form");
let isUnsaved = false;
form?.addEventListener("input", () => (isUnsaved = true));
form?.addEventListener("submit", () => (isUnsaved = false));
form?.addEventListener("htmx:beforeRequest", (event) => {
  if (!isUnsaved) event.preventDefault();
  isUnsaved = false;
});
form?.addEventListener("htmx:sendError", () => (isUnsaved = true));
// Something newer has been chosen meanwhile, which the reply would put back.
form?.addEventListener("htmx:beforeSwap", (event) => isUnsaved && event.preventDefault());
form?.addEventListener("htmx:afterSwap", () => {
  const preview = document.querySelector("iframe");
  preview?.contentWindow.location.replace(preview.src);
});
// Before the next page is asked for, which may be this one again.
for (const type of ["beforeunload", "pagehide"]) {
  addEventListener(type, () => {
    if (isUnsaved) isUnsaved = !navigator.sendBeacon(location.pathname, new URLSearchParams(new FormData(form)));
  });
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
