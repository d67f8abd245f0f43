
// A heading sorts its table. Empty cells come last in either direction.
function sortBy(heading, order) {
  const table = heading.closest("table");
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
}

const REVERSED = { ascending: "descending", descending: "ascending" };

for (const heading of document.querySelectorAll("table.sortable thead th")) {
  const key = `sort-${heading.closest("section").id}`;
  const spelled = (order) => `${heading.textContent},${order}`;
  heading.addEventListener("click", () => {
    const order = REVERSED[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
    sortBy(heading, order);
    remember(key, spelled(order));
  });
  const linked = Object.keys(REVERSED).find((order) => address.get(key) === spelled(order));
  if (linked) sortBy(heading, linked);
}

// A table that is narrow enough needs no box of its own, whose lower rows a visitor could miss.
for (const box of document.querySelectorAll(".scrolling")) {
  const [table, around] = [box.firstElementChild, box.parentElement];
  const observer = new ResizeObserver(() =>
    requestAnimationFrame(() => box.classList.toggle("fits", table.offsetWidth <= around.clientWidth)),
  );
  for (const each of [table, around]) observer.observe(each);
}

// A phone shows no tooltip, so a tap spells a pair out.
document.querySelector("#pairs table")?.addEventListener("click", ({ target: cell }) => {
  if (!cell.matches("td[title]")) return;
  const row = cell.parentElement.cells[0].textContent;
  document.querySelector("#pairs output").textContent = `${row} ${cell.title}`;
});

// A link to one arm's command opens it.
function openLinked() {
  const linked = document.getElementById(location.hash.slice(1));
  if (linked?.matches("details")) linked.open = true;
}
addEventListener("hashchange", openLinked);
openLinked();
