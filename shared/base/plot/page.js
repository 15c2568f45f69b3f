// Lays out the page from its data. All text goes in as text, never as markup.
"use strict";

const page = JSON.parse(document.getElementById("data").textContent);
// The Okabe-Ito palette, which colour-blind readers can tell apart.
const colours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

const errorBars = {
  id: "errorBars",
  beforeDatasetDraw({ ctx, data, scales, chartArea }, { index, meta }) {
    const dataset = data.datasets[index];
    const pixel = (y) => Math.min(Math.max(scales.y.getPixelForValue(y), chartArea.top), chartArea.bottom);
    ctx.save();
    ctx.strokeStyle = dataset.borderColor;
    ctx.beginPath();
    dataset.data.forEach(({ y, error }, i) => {
      if (!error) return;
      ctx.moveTo(meta.data[i].x, pixel(y - error));
      ctx.lineTo(meta.data[i].x, pixel(y + error));
    });
    ctx.stroke();
    ctx.restore();
  },
};

function dataset(plot, { name, style, colour, points }) {
  const common = {
    label: name,
    data: points.map(([x, y, error, note]) => ({ x: plot.categories[x] ?? x, y, error, note })),
    borderColor: colours[colour % colours.length],
    backgroundColor: colours[colour % colours.length],
    borderWidth: 1.5,
    clip: false,
  };
  const styles = {
    line: { showLine: true, pointRadius: 2.5 },
    steps: { showLine: true, stepped: "middle", pointRadius: 0, pointHitRadius: 4 },
    dots: { pointRadius: 1, borderWidth: 0 },
    points: { pointRadius: 4 },
    ring: { pointRadius: 8, pointHoverRadius: 9, backgroundColor: "transparent", borderWidth: 2.5 },
    bars: { type: "bar" },
  };
  return { ...common, ...styles[style] };
}

function describe({ dataset, raw }) {
  const short = (value) => (typeof value === "number" ? Number(value.toPrecision(5)) : value);
  const error = raw.error ? ` ± ${Number(raw.error.toPrecision(2))}` : "";
  return `${dataset.label}: ${short(raw.y)}${error} at ${short(raw.x)}${raw.note ? ` (${raw.note})` : ""}`;
}

function draw(main, plot) {
  const section = add(main, "section");
  if (plot.wide) section.className = "wide";
  add(section, "h2", plot.title);
  add(section, "p", plot.note);
  const axis = (text) => ({ title: { display: true, text } });
  const x = plot.categories.length
    ? { type: "category", labels: plot.categories, offset: true }
    : { type: "linear" };
  new Chart(add(add(section, "div"), "canvas"), {
    type: "scatter",
    data: { datasets: plot.series.map((series) => dataset(plot, series)) },
    plugins: [errorBars],
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: { x: { ...axis(plot.x_label), ...x }, y: axis(plot.y_label) },
      plugins: { legend: { labels: { boxWidth: 12 } }, tooltip: { callbacks: { title: () => "", label: describe } } },
    },
  });
}

document.title = page.title;
add(document.body, "h1", page.title);
add(document.body, "p", page.text);
const table = add(document.body, "table");
for (const row of page.table) {
  const line = add(table, "tr");
  for (const cell of row) add(line, "td", cell);
}
const main = add(document.body, "main");
for (const plot of page.plots) draw(main, plot);
