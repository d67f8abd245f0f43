
// A page may show the filter in several places. All of them filter everything that names an arm.
const filters = document.querySelectorAll("form.filter");

function isWanted({ arm, verdicts }, view) {
  const has = (word) => arm.toLowerCase().includes(word);
  const typed = (view.get("q") ?? "").toLowerCase();
  const alternatives = typed.split(/,|\sor(?:\s|$)/).filter((words) => words.trim());
  const verdict = view.get("verdict");
  return (
    (!alternatives.length || alternatives.some((words) => words.split(/[\s+]+/).every(has))) &&
    (!verdict || verdicts.split(",").includes(verdict))
  );
}

function applyFilter() {
  const view = address();
  for (const item of document.querySelectorAll("[data-arm]")) {
    item.hidden = !isWanted(item.dataset, view) && !item.matches(".baseline");
  }
  for (const section of document.querySelectorAll("section.ranking")) {
    section.hidden = Boolean(view.get("table")) && section.id !== view.get("table");
  }
  const rows = [...document.querySelectorAll("table.counted tbody tr")];
  const shown = rows.filter((row) => !row.closest("[hidden]"));
  const count = shown.some((row) => isWanted(row.dataset, view))
    ? `${shown.length} of ${rows.length} rows`
    : "No arm matches. It must have all the words, and a comma separates alternatives.";
  for (const form of filters) {
    for (const field of form.querySelectorAll("[name]")) fill(field, view.get(field.name) ?? "");
    form.querySelector("output").textContent = count;
  }
}

for (const form of filters) {
  form.addEventListener("input", ({ target: { name, value } }) => remember(form, { [name]: value ? [value] : [] }));
  form.hidden = false;
}
parts.push(applyFilter);
