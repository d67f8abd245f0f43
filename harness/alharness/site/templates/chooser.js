
// The page holds an answer for each range of classes and each budget. This shows the nearest one.
function answerFor(answers, classes, labels) {
  if (!(classes >= 2 && labels >= 1)) return { note: "Give at least 2 classes and 1 label." };
  const alike = answers.filter(({ dataset }) => dataset.fewest <= classes && classes <= dataset.most);
  if (!alike.length) return { note: `Not tried: no data set here has about ${classes} classes.` };
  const budgets = alike.map(({ dataset }) => Number(dataset.labels));
  const place = nearest(budgets, labels);
  const [asked, shown] = [labels, budgets[place]].map((number) => number.toLocaleString("en"));
  if (asked === shown) return { answer: alike[place], note: "" };
  const isWithin = budgets[0] < labels && labels < budgets.at(-1);
  const lack = isWithin ? `No score was taken at ${asked} labels.` : `Not tried: ${asked} labels.`;
  return { answer: alike[place], note: `${lack} This is the answer for ${shown}, the nearest budget.` };
}

for (const form of document.querySelectorAll("form.chooser")) {
  const answers = [...document.querySelectorAll(".answer")];
  const { classes, labels } = form.elements;
  form.addEventListener("input", () => remember(form, { classes: [classes.value], labels: [labels.value] }));
  form.hidden = false;
  parts.push(() => {
    for (const field of [classes, labels]) fill(field, address().get(field.name) ?? field.defaultValue);
    const { answer, note } = answerFor(answers, classes.valueAsNumber, labels.valueAsNumber);
    for (const each of answers) each.hidden = each !== answer;
    form.querySelector("output").textContent = note;
  });
}
