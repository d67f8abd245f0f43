"use strict";

// A heading sorts its table. Empty cells come last in either direction.
for (const heading of document.querySelectorAll("table.sortable thead th")) {
  heading.addEventListener("click", () => {
    const table = heading.closest("table");
    const reversed = { ascending: "descending", descending: "ascending" };
    const order = reversed[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
    for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order);

    const keyOf = (row) => {
      const { dataset, textContent } = row.cells[heading.cellIndex];
      return "value" in dataset ? Number(dataset.value) : (dataset.text ?? textContent);
    };
    const compare = (a, b) => {
      if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b);
      const difference = typeof a === "string" ? a.localeCompare(b) : a - b;
      return order === "ascending" ? difference : -difference;
    };
    const [body] = table.tBodies;
    body.append(...[...body.rows].sort((a, b) => compare(keyOf(a), keyOf(b))));
  });
}
