// All text goes in as text nodes, so no name is ever read as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const VIEW_STEPS = 336;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const paragraphs = (texts) => texts.map((text) => make("p", {}, text));
const options = (names) => names.map((name, index) => new Option(name, index));
const currentMetric = () => data.metrics[byId("metric").selectedIndex];

// Charts are drawn one after another, and the body is marked busy until the last is done.
let drawing = Promise.resolve();
let waiting = 0;

function draw(box, spec) {
  waiting += 1;
  document.body.ariaBusy = "true";
  drawing = drawing
    .then(async () => {
      box.drawn?.finalize();
      const inner = make("div");
      const fit = fitted(spec, box.clientWidth);
      box.drawn = await vegaEmbed(inner, fit, { mode: "vega-lite", renderer: "svg", actions: false });
      box.replaceChildren(inner);
    })
    .catch(console.error)
    .finally(() => (document.body.ariaBusy = String(--waiting > 0)));
}

function fitted(spec, width) {
  const fit = structuredClone(spec);
  const columns = spec.usermeta?.columns ?? 0;
  fit.width = Math.max(width - 4, 130 + 36 * columns);
  if (width < 500) {
    fit.config.axis.labelLimit = 120;
    fit.config.legend.labelLimit = 140;
    fit.config.legend.columns = 2;
    if (columns) fit.encoding.x.axis.labelAngle = -45;
  }
  return fit;
}

function showFigure(figure, variants) {
  if (!variants.length) {
    const reason = figure.dataset.empty ?? "No entry is ranked.";
    return figure.replaceChildren(make("p", { className: "quiet" }, reason));
  }
  const names = variants.map(({ variant }) => variant);
  const select = make("select", { ariaLabel: "Figure", hidden: names.length < 2 }, ...options(names));
  const [caption, box] = [make("figcaption"), make("div", { className: "chart" })];
  select.selectedIndex = Math.max(0, names.indexOf(figure.dataset.variant));
  select.onchange = () => {
    const { variant, title, spec } = variants[select.selectedIndex];
    figure.dataset.variant = variant;
    caption.textContent = title;
    draw(box, spec);
  };
  // The old chart stays until the new one is ready, so the page does not jump.
  const old = figure.querySelector(".chart");
  old?.drawn?.finalize();
  box.append(...(old?.children ?? []));
  figure.replaceChildren(select, caption, box);
  select.onchange();
}

// Ranked entries, reference lines and unranked entries each keep to their own rows.
function showBoard(view, sortBy = 0, sign = 1) {
  const { values } = view.columns[sortBy];
  const standing = (row) => view.standings.indexOf(view.standings[row]);
  const compare = (a, b) =>
    a === null || b === null ? (a === null) - (b === null) : sign * ((a > b) - (a < b));
  const rows = [...values.keys()].sort(
    (a, b) => standing(a) - standing(b) || compare(values[a], values[b]),
  );
  const style = ({ numeric, name }) =>
    `${numeric ? "number" : ""} ${name.endsWith("_low") ? "minor" : ""}`;
  const head = view.columns.map((column, index) => {
    const onclick = () => {
      showBoard(view, index, index === sortBy ? -sign : 1);
      byId("board").querySelectorAll("button")[index].focus();
    };
    const ariaSort = index !== sortBy ? null : sign > 0 ? "ascending" : "descending";
    const button = make("button", { onclick }, column.header);
    return make("th", { className: style(column), ariaSort }, button);
  });
  const body = rows.map((row) => {
    const cells = view.columns.map((c) => make("td", { className: style(c) }, c.cells[row]));
    cells[1].append(make("small", {}, view.marks[row]));
    return make("tr", { className: view.standings[row] }, ...cells);
  });
  byId("board").replaceChildren(make("thead", {}, make("tr", {}, ...head)), make("tbody", {}, ...body));
}

function showExtremes(table, rows) {
  const names = ["series", "median", "best", "config", "benchmark"];
  const line = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const body = rows.map((row) => line("td", [seriesLink(row), ...names.slice(1).map((n) => row[n])]));
  table.replaceChildren(line("th", names), ...body);
}

function seriesLink(row) {
  const config = data.explorer.configs.findIndex(({ name }) => name === row.config);
  if (!data.explorer.configs[config]?.series.some(({ name }) => name === row.series)) return row.series;
  const onclick = () => {
    byId("explorer-config").selectedIndex = config;
    chooseConfig(row.series);
    byId("explorer").scrollIntoView();
  };
  return make("button", { onclick }, row.series);
}

function showMetric() {
  const view = currentMetric();
  byId("description").textContent = view.description;
  byId("sentences").textContent = view.sentences.join(" ");
  byId("warnings").replaceChildren(...paragraphs(view.warnings));
  byId("notes").replaceChildren(...paragraphs(view.notes));
  showBoard(view);
  showExtremes(byId("hardest"), view.hardest);
  showExtremes(byId("easiest"), view.easiest);
  for (const figure of document.querySelectorAll("figure")) {
    const here = ({ section }) => section === figure.parentElement.id;
    showFigure(figure, [...view.figures, ...data.figures].filter(here));
  }
}

function valueAt([least, step, text], at) {
  const digit = (place) => data.explorer.digits.indexOf(text[2 * at + place]);
  const code = 64 * digit(0) + digit(1);
  return code === 4095 ? null : least + step * code;
}

const explored = () => data.explorer.configs[byId("explorer-config").selectedIndex];
const windowsInView = ({ horizon }) => Math.max(2, Math.floor(VIEW_STEPS / horizon));

function chooseConfig(seriesName) {
  const config = explored();
  const names = config.series.map(({ name }) => name);
  const windows = Math.ceil(config.times.length / config.horizon);
  byId("explorer-series").replaceChildren(...options(names));
  byId("explorer-series").selectedIndex = Math.max(0, names.indexOf(seriesName));
  const start = byId("explorer-start");
  start.value = start.max = Math.max(0, windows - windowsInView(config));
  start.parentElement.style.display = start.max === "0" ? "none" : "";
  const whole = windows === config.windows && names.length === config.allSeries;
  byId("explorer-note").textContent =
    "The truth is black, a band spans the 0.1 to 0.9 quantiles, and grey lines are origins. " +
    (whole
      ? ""
      : `This page holds the last ${windows} of ${config.windows} windows, for ${names.length} of ` +
        `${config.allSeries} series. Choose series with --series to get more windows.`);
  showForecasts();
}

function showForecasts() {
  const config = explored();
  const series = config.series[byId("explorer-series").selectedIndex];
  const boxes = [...byId("explorer-entries").querySelectorAll("input")];
  boxes.forEach((box, entry) => (box.disabled = !series.lines[entry].length));
  const chosen = [...boxes.keys()].filter((entry) => boxes[entry].checked && !boxes[entry].disabled);
  const start = byId("explorer-start").value * config.horizon;
  const end = Math.min(config.times.length, start + windowsInView(config) * config.horizon);
  const rows = [];
  for (let at = start; at < end; at++) {
    const time = (series.times ?? config.times)[at];
    if (at % config.horizon === 0 && config.horizon > 3) rows.push({ kind: "origin", time });
    rows.push({ kind: "truth", time, point: valueAt(series.truth, at) });
    for (const entry of chosen) {
      const [point, low = null, high = null] = series.lines[entry].map((line) => valueAt(line, at));
      rows.push({ kind: "forecast", model: data.explorer.names[entry], time, point, low, high });
    }
  }
  const spec = structuredClone(data.explorer.spec);
  spec.data.values = rows;
  if (!rows.some(({ low }) => low != null)) spec.layer = spec.layer.filter(({ mark }) => mark.type !== "area");
  spec.config.legend.disable = true; // the boxes above have the colours
  draw(byId("explorer").querySelector(".chart"), spec);
}

function startExplorer() {
  const { names, configs, colours } = data.explorer;
  if (!configs.length) return;
  const boxes = names.map((name, entry) => {
    const style = `accent-color: ${colours[entry]}`;
    return make("label", {}, make("input", { type: "checkbox", checked: entry < 2, style }), name);
  });
  byId("explorer-entries").append(...boxes);
  byId("explorer-config").append(...options(configs.map(({ name }) => name)));
  const form = byId("explorer").querySelector("form");
  form.hidden = false;
  form.onchange = ({ target }) =>
    target.id === "explorer-config"
      ? chooseConfig(byId("explorer-series").selectedOptions[0].text)
      : showForecasts();
  chooseConfig();
}

function showProvenance() {
  const facts = (cell) =>
    Object.entries(cell).flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]);
  for (const { name, cells } of data.provenance) {
    const lists = cells.map((cell) => make("dl", {}, ...facts(cell)));
    byId("provenance").append(make("details", {}, make("summary", {}, name), ...lists));
  }
}

byId("metric").append(...options(data.metrics.map(({ name }) => name)));
byId("metric").onchange = showMetric;
showMetric();
startExplorer();
showProvenance();

let [drawnWidth, resizing] = [innerWidth, undefined];
addEventListener("resize", () => {
  if (innerWidth === drawnWidth) return;
  clearTimeout(resizing);
  resizing = setTimeout(() => {
    drawnWidth = innerWidth;
    document.querySelectorAll("figure select").forEach((select) => select.onchange());
    if (data.explorer.configs.length) showForecasts();
  }, 200);
});
