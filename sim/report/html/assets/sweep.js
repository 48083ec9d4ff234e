// The page of `hgemmsim sweep`. tools/study/sweep_page.cpp writes its data.
"use strict";

const kMaxTableRows = 2000, kMaxSeries = 16;
const rows = data.rows.map((row, index) => ({ ...row, point: index + 1 }));
const good = rows.filter((row) => row.status === "ok");
const failed = rows.filter((row) => row.status !== "ok");
const distinct = (values) => [...new Set(values)];
const cell = (row, column) => (column === "speedup" ? row.speedup : row.cells[data.columns.indexOf(column)]);

/** The axes on which the points that ran differ. */
const axes = data.axes
  .map((name, index) => ({ name, of: (row) => row.labels[index] || "–" }))
  .map((axis) => ({ ...axis, levels: distinct(good.map(axis.of)) }))
  .filter((axis) => axis.levels.length > 1);
const metrics = distinct(["tflops", "time_us", "speedup", ...data.columns])
  .filter((name) => !["M", "N", "K"].includes(name))
  .filter((name) => good.some((row) => typeof cell(row, name) === "number"));
const titles = { tflops: "TFLOP/s", time_us: "Time, µs", speedup: "Speed-up", energy_uj: "Energy, µJ (estimate)",
  area_mm2: "Area, mm² (estimate)", sustained_us: "Sustained time, µs" };
const titleOf = (column) => titles[column] ?? column;
const nameOf = (row) => axes.map((axis) => `${axis.name} ${axis.of(row)}`).join(", ") || row.code;
const causeOf = (row) =>
  `${cell(row, "busiest_unit")} ${format.percent(cell(row, "busiest_share"))} busy; most stalls: ${cell(row, "top_stall")}`;
const fastest = (some) =>
  some.reduce((best, row) => (best && cell(best, "time_us") <= cell(row, "time_us") ? best : row), undefined);
const control = (label, ...parts) => el("label", label, parts);

function summary() {
  const varied = axes.map((axis) => `${axis.name} × ${axis.levels.length}`);
  const fixed = data.axes.map((_, index) => distinct(rows.map((row) => row.labels[index])))
    .filter((labels) => labels.length === 1).flat();
  heading(data.description || "A sweep", "Every figure is simulated. Each point's command is in the last table.",
    [...fixed, ...varied]);
  const top = good.reduce((best, row) => (best && best.speedup >= row.speedup ? best : row), undefined);
  const front = good.filter((row) => row.pareto).length;
  tiles([
    { label: "Points", value: format.count(good.length), unit: `of ${format.count(rows.length)}`,
      tone: failed.length > 0 ? "warn" : "good", note: failed.length > 0 ? `${failed.length} failed` : "all ran" },
    top && { label: "Largest speed-up", value: `${top.speedup.toFixed(2)}×`, note: nameOf(top) },
    top && { label: "Its time", value: format.time(cell(top, "time_us")), note: causeOf(top) },
    front > 0 && { label: "Pareto front", value: format.count(front), unit: front === 1 ? "point" : "points",
      note: data.objectives.map((goal) => titleOf(goal.column)).join(" against ") },
  ]);
}

/** Menus for a metric and up to two axes, and one for each other axis that holds it or takes its fastest. */
class Slice {
  metric = metrics[0];
  held = new Map();
  filters = el("span.controls");

  constructor(names, changed) {
    this.changed = changed;
    const order = [...axes].reverse().sort((a, b) => b.levels.length - a.levels.length);
    [this.first, this.second] = order;
    const axisMenu = (which) => {
      const list = menu(order.map((axis) => axis.name), (index) => this.choose(which, order[index]));
      list.sync = () => { list.selectedIndex = order.indexOf(this[which]); };
      return list;
    };
    this.menus = order.length > 1 ? [axisMenu("first"), axisMenu("second")] : [];
    const metricMenu = menu(metrics.map(titleOf), (index) => { this.metric = metrics[index]; changed(); });
    this.node = el("div.controls", control("Show", metricMenu),
      this.menus.map((list, index) => control(names[index], list)), this.filters);
    this.refresh();
  }

  choose(which, axis) {
    const other = which === "first" ? "second" : "first";
    if (this[other] === axis) this[other] = this[which];
    this[which] = axis;
    this.refresh();
    this.changed();
  }

  refresh() {
    for (const list of this.menus) list.sync();
    this.held.clear();
    const others = axes.filter((axis) => axis !== this.first && axis !== this.second);
    this.filters.replaceChildren(...others.map((axis) => {
      // The fastest of several shapes would only be the smallest.
      const isSize = ["shape", "m", "n", "k"].includes(axis.name.toLowerCase());
      const options = isSize ? axis.levels : [undefined, ...axis.levels];
      this.held.set(axis, options[0]);
      return control(axis.name, menu(options.map((level) => level ?? "its fastest"), (index) => {
        this.held.set(axis, options[index]);
        this.changed();
      }));
    }));
  }

  /** A row, or nothing, for each level of the second axis and each of the first. */
  grid() {
    const grid = (this.second?.levels ?? [""]).map(() => this.first.levels.map(() => undefined));
    for (const row of good) {
      if ([...this.held].some(([axis, level]) => level !== undefined && axis.of(row) !== level)) continue;
      const line = grid[this.second?.levels.indexOf(this.second.of(row)) ?? 0];
      const at = this.first.levels.indexOf(this.first.of(row));
      line[at] = fastest([line[at], row].filter(Boolean));
    }
    return grid;
  }
}

function trends(slice) {
  const { first, second, metric } = slice;
  const isLine = first.levels.length > 2 && first.levels.every((level) => /^[\d.]/.test(level));
  const datasets = slice.grid().slice(0, kMaxSeries).map((line, index) => ({
    label: second ? `${second.name} ${second.levels[index]}` : titleOf(metric),
    data: line.map((row) => (row ? cell(row, metric) : null)), line, spanGaps: true,
    borderColor: series(index), backgroundColor: series(index), borderRadius: 3, maxBarThickness: 4 * rem(),
    borderWidth: isLine ? 2 : 0, borderDash: index < 8 ? [] : [5, 4], pointRadius: 0.25 * rem(),
  }));
  return {
    type: isLine ? "line" : "bar",
    data: { labels: first.levels, datasets },
    options: {
      scales: {
        x: { title: { display: true, text: first.name }, grid: { display: false } },
        y: { title: { display: true, text: titleOf(metric) }, beginAtZero: true },
      },
      plugins: { legend: { display: Boolean(second) }, tooltip: { callbacks: {
        afterLabel: ({ dataset, dataIndex }) => [nameOf, causeOf].map((tell) => tell(dataset.line[dataIndex])),
      } } },
    },
  };
}

function heatMap(slice) {
  const { first, second, metric } = slice;
  const grid = slice.grid();
  const values = grid.flat().filter(Boolean).map((row) => cell(row, metric));
  const least = values.reduce((a, b) => Math.min(a, b), Infinity);
  const range = values.reduce((a, b) => Math.max(a, b), least) - least;
  const box = (row) => {
    const value = row && cell(row, metric);
    if (typeof value !== "number") return el("td", "–");
    const depth = 0.08 + 0.55 * (range > 0 ? (value - least) / range : 0);
    return el("td", { style: `background: ${tint(series(0), depth)}` },
      tipped(`${nameOf(row)}\n${causeOf(row)}`), format.number(value));
  };
  return el("table.heat",
    el("thead", el("tr", el("th", `${second.name} \\ ${first.name}`), first.levels.map((level) => el("th", level)))),
    el("tbody", grid.map((line, index) => el("tr", el("th", second.levels[index]), line.map(box)))));
}

function trendSection() {
  const heat = el("div.scroll.long");
  const drawHeat = () => slice.second && heat.replaceChildren(heatMap(slice));
  const slice = new Slice(["along", "for each"], () => { plot.redraw(); drawHeat(); });
  const plot = chart(24, () => trends(slice));
  onRedraw(heat, drawHeat);
  section("Trends", "What does each axis change?", "Point at a value for its busiest unit and its main stall.",
    card("", "", slice.node, plot), slice.second && card("The same as a table", "Darker is larger.", heat));
}

function frontSection() {
  const groups = distinct(good.map((row) => row.group));
  const [y, x] = data.objectives.map((goal) => goal.column);
  let group = groups[0];
  const dots = (onFront) => good.filter((row) => row.group === group && row.pareto === onFront)
    .map((row) => ({ x: cell(row, x), y: cell(row, y), row })).sort((a, b) => a.x - b.x);
  const plot = chart(26, () => ({
    type: "scatter",
    data: { datasets: [
      { label: "On the front", data: dots(true), showLine: data.objectives.length === 2, borderWidth: 2,
        borderColor: series(0), backgroundColor: series(0), pointRadius: 0.38 * rem() },
      { label: "Beaten in every objective", data: dots(false), borderWidth: 0,
        backgroundColor: tint(colour("faint"), 0.7), pointRadius: 0.28 * rem() },
    ] },
    options: {
      scales: { x: { title: { display: true, text: titleOf(x) } }, y: { title: { display: true, text: titleOf(y) } } },
      plugins: { tooltip: { callbacks: { afterLabel: ({ raw }) => [nameOf(raw.row), causeOf(raw.row)] } } },
    },
  }));
  const problems = groups.map((one) => good.find((row) => row.group === one).problem);
  const choose = (index) => { group = groups[index]; plot.redraw(); };
  const goals = data.objectives.map((goal) => `${goal.maximise ? "most" : "least"} ${goal.column}`);
  section("Pareto", "Which points are worth having?", `The objectives: ${goals.join(", ")}.`,
    card("", "", groups.length > 1 && el("div.controls", control("For", menu(problems, choose))), plot));
}

const numberColumn = (name) =>
  ({ title: titleOf(name), value: (row) => cell(row, name), show: format.number, number: true });
const pointColumn = { title: "Point", value: (row) => row.point, number: true };
const commandColumn = { title: "Command", value: (row) => row.command, show: (text) => el("code.command", text) };
const figureColumns = () => [
  ...distinct(["time_us", "tflops", "speedup", ...data.objectives.map((goal) => goal.column)])
    .filter((name) => metrics.includes(name)).map(numberColumn),
  { title: "Busiest unit", value: (row) => cell(row, "busiest_share"),
    show: (share, row) => `${cell(row, "busiest_unit")} ${format.percent(share)}` },
  { title: "Top stall", value: (row) => cell(row, "top_stall") },
];

function tableCard(columns, some) {
  const note = some.length > kMaxTableRows ? `The first ${format.count(kMaxTableRows)}; --csv has all.` : "";
  return card("", note, el("div.long", table(columns, some.slice(0, kMaxTableRows))));
}

summary();
if (data.totals) {
  const { column, over, svg: picture } = data.totals;
  section("Totals", "Which design gains most in all?", `The sum of ${column} over ${over}. An error bar is that of sampling.`,
    card("", "", el("img", { src: `data:image/svg+xml,${encodeURIComponent(picture)}`, alt: "The gain of each design",
      style: "max-width: 100%" })));
}
if (axes.length > 0) trendSection();
if (distinct(good.map((row) => row.code)).length > 1) {
  const text = (title, key) => ({ title, value: (row) => row[key] });
  section("Best kernel", "Which kernel is best on each GPU?", "The fastest code for each shape and each GPU.",
    tableCard([pointColumn, text("Shape", "problem"), text("GPU", "hardware"), text("Kernel", "code"),
      ...figureColumns()], good.filter((row) => row.best)));
}
if (data.objectives.length > 1 && good.length > 1) frontSection();
if (failed.length > 0) {
  section("Failures", "What did not run?", "", tableCard([pointColumn, { title: "Status", value: (row) => row.status },
    { title: "Reason", value: (row) => row.reason, show: (text) => el("span.reason", text) }, commandColumn], failed));
}
if (good.length > 0) {
  section("Points", "Every point", "Click a heading to sort, or a command to select it.", tableCard(
    [pointColumn, ...axes.map((axis) => ({ title: axis.name, value: (row) => axis.levels.indexOf(axis.of(row)),
      show: (index) => axis.levels[index] })), ...figureColumns(), commandColumn], good));
}
