/** Adds and removes the rows of the phase editor, and says which items each would take. */
const editor = document.querySelector(".phase-editor");
const list = editor.querySelector("ol");
const inDigits = new Intl.NumberFormat(document.documentElement.lang).format;

function showRanges() {
  const { items, range, one, none } = editor.dataset;
  let taken = 0;
  for (const row of list.children) {
    const size = row.nextElementSibling ? Number(row.querySelector("[name$=-size]").value) : Infinity;
    // After a missing or faulty size, nothing is known.
    const [first, last] = [taken + 1, size >= 1 ? Math.min(taken + Math.floor(size), Number(items)) : NaN];
    const words = Number.isNaN(last) ? "" : last > first ? range : last === first ? one : none;
    row.querySelector(".range").textContent = words.replace("{first}", inDigits(first)).replace("{last}", inDigits(last));
    taken = last;
  }
}

editor.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.adds) {
    const count = list.children.length;
    list.append(editor.querySelector(`[data-rows=${button.dataset.adds}]`).content.cloneNode(true));
    list.children[count].querySelector(".name input").focus();
  } else {
    button.closest("li").remove();
    editor.querySelector(`[data-adds=${list.children.length ? "blank" : "usual"}]`).focus();
  }
  editor.dispatchEvent(new Event("input", { bubbles: true }));
});
editor.addEventListener("input", showRanges);
showRanges();
