/** The small behaviours that forms and menus share. Every page works without them. */

// So that the server shows and reads times as this person's clock has them.
document.cookie = `timezone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax${location.protocol === "https:" ? "; secure" : ""}`;

/** @param {HTMLElement} button */
async function copy(button) {
  const input = button.parentElement.querySelector("input");
  input.select();
  // Over plain HTTP there is no clipboard object.
  await (navigator.clipboard?.writeText(input.value) ?? document.execCommand("copy"));
  const words = button.querySelector("span");
  button.dataset.usual ??= words.textContent;
  words.textContent = button.dataset.copy;
  setTimeout(() => (words.textContent = button.dataset.usual), 2000);
}

const openMenus = () => document.querySelectorAll("details.menu[open]");

addEventListener("click", ({ target }) => {
  for (const menu of openMenus()) menu.open = menu.contains(target);
  const button = target.closest("[data-copy]");
  if (button) copy(button);
});
addEventListener("focusin", ({ target }) => openMenus().forEach((menu) => (menu.open = menu.contains(target))));
addEventListener("keydown", ({ key }) => {
  for (const menu of key === "Escape" ? openMenus() : []) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

addEventListener("input", ({ target }) => {
  const form = target.closest("form");
  form?.classList.add("changed");
  if ("ticksAll" in target.dataset) form.querySelectorAll("tbody [type=checkbox]").forEach((box) => (box.checked = target.checked));
});
addEventListener("beforeunload", (event) => document.querySelector("form.guarded.changed:not([aria-busy])") && event.preventDefault());

// A second click on a slow form must not create or import twice.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
const release = () => document.querySelectorAll("form[aria-busy]").forEach((form) => (form.ariaBusy = null));
addEventListener("pageshow", release);
// Stopped by the reader, or by the question whether to leave.
globalThis.navigation?.addEventListener("navigateerror", release);

// The answer to a form: reloading it must not send the form again.
const ownAddress = document.querySelector("[data-own-address]");
if (ownAddress) history.replaceState(null, "", ownAddress.value);

// A tab that nobody looks at need not keep asking for news.
addEventListener("htmx:beforeRequest", (event) => document.hidden && event.preventDefault());

document.querySelector("[aria-invalid=true]")?.focus();
