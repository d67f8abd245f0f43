
// A heading sorts its table. Empty cells come last in either direction.
function sorted(rows, heading, order) {
  const keyOf = (row) => {
    const { dataset, textContent } = row.cells[heading.cellIndex];
    return "value" in dataset ? Number(dataset.value) : (dataset.text ?? textContent);
  };
  const compare = (a, b) => {
    if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b);
    const difference = typeof a === "string" ? a.localeCompare(b) : a - b;
    return order === "ascending" ? difference : -difference;
  };
  return rows.toSorted((a, b) => compare(keyOf(a), keyOf(b)));
}

const REVERSED = { ascending: "descending", descending: "ascending" };

for (const table of document.querySelectorAll("table.sortable")) {
  const key = `sort-${table.closest("section").id}`;
  const [headings, [body]] = [[...table.tHead.rows[0].cells], table.tBodies];
  const byRank = [...body.rows];
  const spelled = (heading, order) => `${heading.textContent},${order}`;
  for (const heading of headings) {
    heading.addEventListener("click", () =>
      remember(table, { [key]: [spelled(heading, REVERSED[heading.ariaSort] ?? heading.dataset.first)] }),
    );
  }
  parts.push(() => {
    const linked = address().get(key);
    for (const heading of headings) {
      heading.ariaSort = Object.keys(REVERSED).find((order) => linked === spelled(heading, order)) ?? null;
    }
    const heading = headings.find(({ ariaSort }) => ariaSort);
    const rows = heading ? sorted(byRank, heading, heading.ariaSort) : byRank;
    if (rows.some((row, place) => row !== body.rows[place])) body.append(...rows);
  });
}

// A table that is too wide says so. One that fits needs no box, and its header can follow the page.
for (const box of document.querySelectorAll(".scrolling")) {
  const [table, around, cue] = [box.firstElementChild, box.parentElement, box.previousElementSibling];
  const update = () => (cue.hidden = box.classList.toggle("fits", table.offsetWidth <= around.clientWidth));
  const observer = new ResizeObserver(() => requestAnimationFrame(update));
  for (const each of [table, around]) observer.observe(each);
}
