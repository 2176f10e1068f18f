/** Small enhancements for forms and menus. Every page also works without them. */

import { submitSafely } from "./safe-submit.js";

// The server uses this cookie to show and read times in the user's time zone.
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
const secure = location.protocol === "https:" ? "; secure" : "";
// biome-ignore lint/suspicious/noDocumentCookie: The Cookie Store API is not available over plain HTTP.
document.cookie = `timezone=${timeZone}; path=/; max-age=31536000; samesite=lax${secure}`;

/** @param {HTMLElement} button */
async function copy(button) {
  const input = button.parentElement?.querySelector("input");
  const words = button.querySelector("span");
  if (!input || !words) return;
  input.select();
  // Over plain HTTP there is no clipboard object.
  await (navigator.clipboard?.writeText(input.value) ?? document.execCommand("copy"));
  if (input.ariaHidden) button.focus();
  button.dataset.usual ??= words.textContent;
  words.textContent = button.dataset.copy;
  setTimeout(() => (words.textContent = button.dataset.usual ?? ""), 2000);
}

const openMenus = () => /** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll("details.menu[open]"));

addEventListener("click", ({ target }) => {
  for (const menu of openMenus()) menu.open = menu.contains(target);
  const button = target.closest("[data-copy]");
  if (button) copy(button);
});
addEventListener("focusin", ({ target }) => {
  for (const menu of openMenus()) menu.open = menu.contains(target);
});
addEventListener("keydown", ({ key }) => {
  for (const menu of key === "Escape" ? openMenus() : []) {
    menu.open = false;
    menu.querySelector("summary")?.focus();
  }
});

// After Back, a browser restores the values of inputs with the same name by their position. If the rows have changed
// since, a value lands in another row. So nothing is restored in a form with rows, or in one that can add rows.
function keepValuesInTheirRows() {
  for (const form of document.querySelectorAll("form")) {
    const names = [...form.querySelectorAll("[name]:not(button)")].map((input) => input.getAttribute("name"));
    const hasRows = new Set(names).size < names.length || form.querySelector("template, li [name], td [name]");
    if (hasRows) form.setAttribute("autocomplete", "off");
  }
}
keepValuesInTheirRows();
addEventListener("htmx:afterSettle", keepValuesInTheirRows);

addEventListener("input", (event) => {
  const target = /** @type {HTMLInputElement} */ (event.target);
  const form = target.closest("form");
  form?.classList.add("changed");
  if (!form || !("ticksAll" in target.dataset)) return;
  const boxes = /** @type {NodeListOf<HTMLInputElement>} */ (
    form.querySelectorAll(":is(tbody, [data-ticked]) [type=checkbox]")
  );
  for (const box of boxes) box.checked = target.checked;
});
addEventListener(
  "beforeunload",
  (event) => document.querySelector("form.guarded.changed:not([aria-busy])") && event.preventDefault(),
);

submitSafely("form[method=post]");

// If this page is the response to a form, reloading it must not submit the form again.
const ownAddress = /** @type {HTMLInputElement | null} */ (document.querySelector("[data-own-address]"));
if (ownAddress) history.replaceState(null, "", ownAddress.value);

// A hidden tab does not need to poll.
addEventListener("htmx:beforeRequest", (event) => document.hidden && event.preventDefault());

// A part that updates itself says when it could not. Its next update hides the notice again.
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  addEventListener(failure, ({ target }) => {
    if (target instanceof Element) target.querySelector(":scope > .when-outdated")?.removeAttribute("hidden");
  });
}

function unfold(/** @type {Element | null} */ element) {
  for (let one = element?.closest("details"); one; one = one.parentElement?.closest("details")) one.open = true;
}

// A link to a folded card, such as the checks in the settings, opens it.
unfold(document.getElementById(location.hash.slice(1)));
// The browser cannot point at a wrong entry that is folded away, and would refuse the form without a word.
addEventListener("invalid", ({ target }) => unfold(/** @type {Element} */ (target)), true);

const invalid = document.querySelector("[aria-invalid=true]");
// An editor with many rows has no one input to blame.
if (invalid) invalid.focus();
else document.querySelector(".errorlist")?.scrollIntoView({ block: "center" });
