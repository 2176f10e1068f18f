// Gives screen readers what Django's own widgets leave out. Those are built on "load" too, and come first.
addEventListener("load", () => setTimeout(() => {
  for (const icon of document.querySelectorAll(".search-label-icon")) icon.role = "img";
  for (const box of document.querySelectorAll(".tabular td.delete input")) {
    box.ariaLabel = box.closest("table").querySelector("thead th:last-child").textContent;
  }
}));
