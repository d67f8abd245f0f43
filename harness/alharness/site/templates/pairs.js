
// Each pair's test is stored once, with the arm that ranks higher first.
for (const section of document.querySelectorAll("#pairs")) {
  const form = section.querySelector("form");
  const tests = JSON.parse(section.querySelector("script").textContent);
  const menus = [...form.querySelectorAll("select")];
  const sentences = {
    better: (a, b) => `${a} is better than ${b}.`,
    worse: (a, b) => `${a} is worse than ${b}.`,
    equivalent: (a, b) => `${a} is equivalent to ${b}.`,
    "no evidence": (a, b) => `There is no evidence that ${a} differs from ${b}.`,
    "no verdict": (a, b) => `There is no verdict on ${a} against ${b}.`,
  };
  form.addEventListener("change", () =>
    remember(form, Object.fromEntries(menus.map(({ name, value }) => [name, [value]]))),
  );
  section.hidden = false;
  parts.push(() => {
    let absent = "";
    for (const menu of menus) {
      const options = [...menu.options];
      const linked = options.find(({ value }) => value === address().get(menu.name));
      (linked ?? options.find((option) => option.defaultSelected)).selected = true;
      if (!linked && address().has(menu.name)) absent = `${address().get(menu.name)} is not on this page. `;
    }
    const places = menus.map((menu) => menu.selectedIndex).sort((a, b) => a - b);
    const names = places.map((place) => menus[0].options[place].text);
    const [verdict, ...cells] = tests[places] ?? [];
    const sentence = sentences[verdict]?.(...names) ?? "Choose two different arms.";
    section.querySelector("output").textContent = absent + sentence;
    section.querySelector("table").hidden = !verdict;
    section.querySelectorAll("td").forEach((cell, index) => (cell.textContent = cells[index] ?? ""));
  });
}
