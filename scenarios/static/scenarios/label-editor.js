/** Adds, moves and removes the rows of the label editor. The form sends them in their order. */
for (const editor of document.querySelectorAll(".label-editor")) {
  const list = editor.querySelector("ol");

  function add() {
    const row = editor.querySelector("template").content.firstElementChild.cloneNode(true);
    const palette = editor.dataset.palette.split(" ");
    const used = [...list.querySelectorAll("[type=color]")].map(({ value }) => value);
    const swatch = row.querySelector("[type=color]");
    if (swatch) swatch.value = palette.find((color) => !used.includes(color)) ?? palette[used.length % palette.length];
    list.append(row);
    row.querySelector(".texts input").focus();
  }

  /** The neighbour moves, so that the button keeps the focus. @type {Record<string, (row: Element) => void>} */
  const edits = {
    add,
    up: (row) => row.previousElementSibling && row.after(row.previousElementSibling),
    down: (row) => row.nextElementSibling && row.before(row.nextElementSibling),
    remove: (row) => {
      (row.nextElementSibling?.querySelector(".texts input") ?? editor.querySelector("[data-edit=add]")).focus();
      row.remove();
    },
  };

  // Before there are votes, a new name means another label, which the export must not call by the old id.
  editor.addEventListener("input", ({ target }) => {
    const id = target.matches("[name$=-label]") && target.defaultValue && target.closest("li").querySelector("[name$=-id]");
    if (id && !id.readOnly && id.value === id.defaultValue) id.value = "";
  });

  editor.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-edit]");
    if (!button) return;
    edits[button.dataset.edit](button.closest("li"));
    editor.dispatchEvent(new Event("input", { bubbles: true }));
  });
}
