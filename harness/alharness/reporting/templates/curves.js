
// The chart is drawn at the size of its box, so that its text is as large on a phone as anywhere.
const MARGIN = { left: 48, right: 14, top: 10, bottom: 42 };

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

function drawCurves(form, { budgets, unit, arms }) {
  const chart = form.querySelector("#chart");
  const { width, height } = chart.getBoundingClientRect();
  const view = new FormData(form).get("view");
  const shown = [...form.querySelectorAll("[name=arm]")]
    .map((box, index) => ({ box, key: box.parentElement, points: arms[index][view] }))
    .filter(({ box }) => box.checked);
  const inView = shown.length ? shown.map(({ points }) => points) : arms.map((arm) => arm[view]);
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  if (right <= MARGIN.left || bottom <= MARGIN.top) return;
  const x = axis(budgets, [MARGIN.left, right], 55, 0.015);
  const y = axis(inView.flat(2), [bottom, MARGIN.top], 36, 0.03);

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

  const markEvery = Math.ceil((budgets.length * 28) / (right - MARGIN.left));
  for (const { key, points } of shown.reverse()) {
    const name = key.querySelector("span").textContent;
    const color = key.querySelector("svg").getAttribute("color") ?? "inherit";
    const curve = shape(chart, "g", { class: "curve", color });
    const [mean, low, high] = [0, 1, 2].map((part) =>
      points.map((point, index) => `${x.at(budgets[index])} ${y.at(point[part])}`),
    );
    shape(curve, "path", { class: "band", d: `M${[...low, ...high.reverse()].join("L")}Z` });
    curve.appendChild(key.querySelector(".line").cloneNode()).setAttribute("d", `M${mean.join("L")}`);
    for (let index = 0; index < mean.length; index += markEvery) {
      const marker = curve.appendChild(key.querySelector(".marker").cloneNode());
      marker.setAttribute("transform", `translate(${mean[index]})`);
      shape(marker, "title", {}, `${name}: ${points[index][0].toFixed(3)} at ${budgets[index]} ${unit}`);
    }
  }
}

for (const section of document.querySelectorAll("#curves")) {
  const form = section.querySelector("form");
  const data = JSON.parse(section.querySelector("script").textContent);
  const draw = () => drawCurves(form, data);
  for (const name of ["all", "none"]) {
    form.elements[name].addEventListener("click", () => {
      for (const box of form.querySelectorAll("[name=arm]")) box.checked = name === "all";
      draw();
    });
  }
  form.addEventListener("change", draw);
  form.hidden = false;
  draw();
  new ResizeObserver(draw).observe(form.querySelector(".plot"));
}
