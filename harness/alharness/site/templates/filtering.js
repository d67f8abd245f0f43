
// A page may show the filter in several places. All of them filter everything that names an arm.
const filters = document.querySelectorAll("form.filter");

function isWanted({ arm, verdicts }) {
  const has = (word) => arm.toLowerCase().includes(word);
  const alternatives = (address.get("q") ?? "").toLowerCase().split(/\s+or\s+/);
  const verdict = address.get("verdict");
  return (
    alternatives.some((words) => words.split(/\s+/).every(has)) &&
    (!verdict || verdicts.split(",").includes(verdict))
  );
}

function applyFilter() {
  const table = address.get("table");
  for (const item of document.querySelectorAll("[data-arm]")) {
    item.hidden = !isWanted(item.dataset) && !item.matches(".baseline");
  }
  for (const section of document.querySelectorAll("section.ranking")) {
    section.hidden = Boolean(table) && section.id !== table;
  }
  const rows = [...document.querySelectorAll("table.counted tbody tr")];
  const count = rows.filter((row) => !row.closest("[hidden]")).length;
  for (const form of filters) {
    for (const field of form.querySelectorAll("[name]")) field.value = address.get(field.name) ?? "";
    form.querySelector("output").textContent = `${count} of ${rows.length} rows`;
  }
  dispatchEvent(new Event("filtered"));
}

for (const form of filters) {
  form.addEventListener("input", ({ target: { name, value } }) => {
    remember(name, ...(value ? [value] : []));
    remember("arm");
    applyFilter();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
}
applyFilter();
if (!location.hash && ["q", "verdict", "table"].some((name) => address.has(name))) filters[0]?.scrollIntoView();
