
// The chart is drawn at the size of its box, so that its text is as large on a phone as anywhere.
const MARGIN = { left: 48, right: 14, top: 10, bottom: 42 };
const MOST_BY_FILTER = 7;

function shape(parent, name, attributes, text = "") {
  const element = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function axis(values, [start, end], pixelsPerTick, padding) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const slack = (most - least) * padding + (most > least ? 0 : Math.abs(most) / 20 || 0.01);
  const [low, high] = [least - slack, most + slack];
  const rough = ((high - low) * pixelsPerTick) / Math.abs(end - start);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const ticks = [];
  for (let index = Math.ceil(low / step); index * step <= high; index++) {
    const value = index * step + 0; // Never minus zero.
    const text = value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
    ticks.push([value, text.replace("-", "−")]);
  }
  return { ticks, at: (value) => start + ((value - low) / (high - low)) * (end - start) };
}

function drawCurves(form, { budgets, spelled, unit, levels: levelsOfScore, arms }) {
  const chart = form.querySelector("#chart");
  const { width, height } = chart.getBoundingClientRect();
  const view = new FormData(form).get("view");
  const column = form.elements.at.valueAsNumber;
  const shown = [...form.querySelectorAll("[name=arm]")]
    .map((box, index) => ({ box, key: box.parentElement, points: arms[index][view] }))
    .filter(({ box }) => box.checked);
  listValues(form, shown, column, spelled[column]);

  const inView = shown.length ? shown.map(({ points }) => points) : arms.map((arm) => arm[view]);
  const levels = view === "score" ? levelsOfScore : [];
  const heights = inView.flat().flatMap((point) => point.slice(0, 3));
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  if (right <= MARGIN.left || bottom <= MARGIN.top) return;
  const x = axis(budgets, [MARGIN.left, right], 55, 0.015);
  const y = axis([...heights, ...levels.map(({ score }) => score)], [bottom, MARGIN.top], 36, 0.03);

  chart.replaceChildren();
  for (const [value, text] of y.ticks) {
    shape(chart, "path", { class: "rule", d: `M${MARGIN.left} ${y.at(value)}H${right}` });
    shape(chart, "text", { x: MARGIN.left - 6, y: y.at(value) + 4, "text-anchor": "end" }, text);
  }
  for (const [value, text] of x.ticks) {
    shape(chart, "path", { class: "rule", d: `M${x.at(value)} ${MARGIN.top}V${bottom}` });
    shape(chart, "text", { x: x.at(value), y: bottom + 16, "text-anchor": "middle" }, text);
  }
  shape(chart, "text", { x: (MARGIN.left + right) / 2, y: height - 6, "text-anchor": "middle" }, unit);
  shape(chart, "path", { class: "cursor", d: `M${x.at(budgets[column])} ${MARGIN.top}V${bottom}` });
  for (const { score, name } of levels) {
    shape(chart, "path", { class: "ceiling", d: `M${MARGIN.left} ${y.at(score)}H${right}` });
    shape(chart, "text", { x: MARGIN.left + 6, y: y.at(score) + 14 }, name);
  }

  const markEvery = Math.ceil((budgets.length * 28) / (right - MARGIN.left));
  const bands = shape(chart, "g", {}); // Below every line, which they would otherwise dim.
  for (const { key, points } of shown.reverse()) {
    const color = key.querySelector("svg").getAttribute("color") ?? "inherit";
    const curve = shape(chart, "g", { class: "curve", color });
    const [mean, low, high] = [0, 1, 2].map((part) =>
      points.map((point, index) => `${x.at(budgets[index])} ${y.at(point[part])}`),
    );
    shape(bands, "path", { class: "band", color, d: `M${[...low, ...high.reverse()].join("L")}Z` });
    curve.appendChild(key.querySelector(".line").cloneNode()).setAttribute("d", `M${mean.join("L")}`);
    for (let index = 0; index < mean.length; index += markEvery) {
      const marker = curve.appendChild(key.querySelector(".marker").cloneNode());
      marker.setAttribute("transform", `translate(${mean[index]})`);
    }
  }

  chart.onclick = ({ clientX }) => {
    const tapped = clientX - chart.getBoundingClientRect().left;
    form.elements.at.value = nearest(budgets.map(x.at), tapped);
    form.elements.at.dispatchEvent(new Event("change", { bubbles: true }));
  };
}

// The legend gives each curve's value at one budget, so that nothing needs a mouse.
function listValues(form, shown, column, budget) {
  form.querySelector("#budget").textContent = budget;
  const highestFirst = shown.toSorted((a, b) => b.points[column][0] - a.points[column][0]);
  form.querySelector("#values").replaceChildren(
    ...highestFirst.map(({ key, points }) => {
      const [item, value] = ["li", "b"].map((name) => document.createElement(name));
      value.textContent = points[column][3];
      item.append(...[...key.querySelectorAll("svg, span")].map((part) => part.cloneNode(true)), value);
      return item;
    }),
  );
}

// Until the visitor picks curves, they are the filter's best, or without a filter the page's own.
function curvesToDraw(boxes, listed) {
  const picked = address().getAll("arm");
  const found = boxes.filter((box) => picked.includes(box.value));
  if (found.length || picked.includes("")) return found; // An empty name stands for no curve.
  if (listed.length === boxes.length) return boxes.filter((box) => box.defaultChecked);
  return listed.filter((box, rank) => rank < MOST_BY_FILTER || box.parentElement.matches(".baseline"));
}

function showBudget(form, { budgets, spelled }) {
  const wanted = Number.parseFloat(address().get("at"));
  const place = Number.isFinite(wanted) ? nearest(budgets, wanted) : budgets.length - 1;
  const isMoved = Number.isFinite(wanted) && budgets[place] !== wanted;
  form.elements.at.value = place;
  form.querySelector("#moved").textContent = isMoved
    ? `No score was taken at ${wanted.toLocaleString("en")}. The nearest is at ${spelled[place]}.`
    : "";
}

for (const section of document.querySelectorAll("#curves")) {
  const form = section.querySelector("form.chart");
  const data = JSON.parse(section.querySelector("script").textContent);
  const boxes = [...form.querySelectorAll("[name=arm]")];
  const views = [...form.querySelectorAll("[name=view]")];
  const draw = () => drawCurves(form, data);
  const pick = (chosen) => remember(form, { arm: chosen.length ? chosen.map((box) => box.value) : [""] });
  let listed = boxes;
  form.elements.best.addEventListener("click", () => remember(form, { arm: [] }));
  form.elements.listed.addEventListener("click", () => pick(listed));
  form.elements.none.addEventListener("click", () => pick([]));
  form.elements.at.addEventListener("input", draw);
  form.addEventListener("change", ({ target: { name, value } }) => {
    if (name === "arm") pick(boxes.filter((box) => box.checked));
    else remember(form, { [name]: [name === "at" ? data.budgets[value] : value] });
  });
  form.hidden = false;
  parts.push(() => {
    listed = boxes.filter((box) => !box.parentElement.hidden);
    const drawn = curvesToDraw(boxes, listed);
    for (const box of boxes) box.checked = drawn.includes(box);
    for (const box of drawn) box.parentElement.hidden = false; // So that it can be switched off.
    (views.find(({ value }) => value === address().get("view")) ?? views[0]).checked = true;
    showBudget(form, data);
    draw();
  });
  new ResizeObserver(draw).observe(form.querySelector(".plot"));
}
