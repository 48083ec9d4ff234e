// What every page's scripts may use. Text reaches the document only as text, never as markup.
//
//   data                                     the page's JSON; null in the lab, which has none
//   heading(title, lead, chips)              the top of the page
//   tiles([{label, value, unit, note, tone}])  headline figures; a tone is good, warn or bad
//   section(name, title, lead, ...children)  a part of the page, with its link in the bar
//   card(title, note, ...children), cards(...cards)   a panel; panels side by side
//   chart(height, () => config)              a Chart.js chart, `height` rem high
//   table(columns, rows)                     a table that sorts
//   choices(labels, choose), menu(labels, choose, name)   buttons or a list, of which one is chosen
//   el, svg, colour, series, tint, format, tip, onRedraw
"use strict";

addEventListener("error", (event) => {
  document.querySelector("main").prepend(el("div.failure", `This page failed: ${event.message}`));
});

const data = JSON.parse(document.getElementById("data")?.textContent ?? "null");
const main = document.querySelector("main");

function fill(node, classes, parts) {
  if (classes.length > 0) node.classList.add(...classes.filter(Boolean));
  for (const part of parts.flat(Infinity)) {
    if (part === null || part === undefined || part === false) continue;
    if (typeof part !== "object" || part instanceof Node) {
      node.append(part);
      continue;
    }
    for (const [name, value] of Object.entries(part)) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (value !== undefined) node.setAttribute(name, value);
    }
  }
  return node;
}

/** An element such as "td.number". A part is a child, text, an array, or {attributes, onevents}. */
function el(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), classes, parts);
}

function svg(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

const rootStyle = () => getComputedStyle(document.documentElement);
/** A variable of page.css, in the present theme. */
const colour = (name) => rootStyle().getPropertyValue(`--${name}`).trim();
const series = (index) => colour(`series-${index % 8}`);
const tint = (hex, alpha) => hex + Math.round(alpha * 255).toString(16).padStart(2, "0");
const rem = () => parseFloat(rootStyle().fontSize);
const sum = (values) => values.reduce((total, value) => total + value, 0);

const format = {
  count: (value) => Math.round(value).toLocaleString("en-US"),
  /** At least three significant digits. */
  number: (value) =>
    Math.abs(value) >= 99.95 || value === 0 ? format.count(value) : value.toPrecision(3),
  percent: (share) => `${(100 * share).toFixed(1)}%`,
  scaled(value, step, units) {
    let unit = 0;
    for (; value >= step && unit + 1 < units.length; ++unit) value /= step;
    return `${unit === 0 && Number.isInteger(value) ? value : format.number(value)} ${units[unit]}`;
  },
  bytes: (value) => format.scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]),
  time: (microseconds) => format.scaled(microseconds, 1000, ["µs", "ms", "s"]),
};

/** Calls `draw` whenever redraw() is: once the page is laid out, and when its theme or width changes. */
function onRedraw(node, draw) {
  node.classList.add("redraws");
  node.redraw = draw;
}

function redraw() {
  Chart.defaults.color = colour("soft");
  Chart.defaults.borderColor = colour("line");
  Chart.defaults.font.family = rootStyle().fontFamily;
  Chart.defaults.font.size = 0.85 * rem();
  Chart.defaults.animation = false;
  Chart.defaults.maintainAspectRatio = false;
  Object.assign(Chart.defaults.plugins.legend.labels, { usePointStyle: true, boxWidth: 8, boxHeight: 8 });
  Chart.defaults.plugins.legend.position = "bottom";
  for (const old of Object.values(Chart.instances)) if (!old.canvas.isConnected) old.destroy();
  for (const node of document.querySelectorAll(".redraws")) node.redraw();
}

/** The element has a redraw(), for when what `configure` gives has changed. */
function chart(height, configure) {
  const canvas = el("canvas");
  const frame = el("div.chart", { style: `height: ${height}rem` }, canvas);
  onRedraw(frame, () => {
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, configure());
  });
  return frame;
}

/** Shows `text` beside the pointer; hides it if there is none. */
function tip(event, text) {
  const box = document.getElementById("tip");
  box.hidden = !text;
  if (!text) return;
  box.textContent = text;
  box.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - box.offsetWidth - 20))}px`;
  box.style.top = `${Math.min(event.clientY + 18, innerHeight - box.offsetHeight - 8)}px`;
}

/** Attributes that give an element a tip. */
const tipped = (text) => ({
  onpointermove: (event) => tip(event, text),
  onpointerleave: (event) => tip(event),
});

function heading(title, lead, chips = []) {
  const labels = el("div.chips", chips.map((chip) => el("span.chip", chip)));
  main.append(el("header", el("h1", title), labels, el("p.lead", lead)));
}

function tileRow(figures) {
  const tile = ({ label, value, unit, note, tone = "" }) =>
    el("div.tile", el("div.label", label), el(`div.value.${tone}`, value, unit && el("small", unit)),
      el("p.note", note));
  return el("div.tiles", figures.filter(Boolean).map(tile));
}

const tiles = (figures) => main.append(tileRow(figures));

function section(name, title, lead, ...children) {
  const id = name.toLowerCase().replaceAll(" ", "-");
  document.getElementById("contents").append(el("a", { href: `#${id}` }, name));
  return main.appendChild(el("section", { id }, el("h2", title), el("p.lead", lead), children));
}

const card = (title, note, ...children) =>
  el("div.card", title && el("h3", title), note && el("p.note", note), children);
const cards = (...children) => el("div.cards", children);

/** A column is {title, value(row), show(value, row), number}. Only `title` and `value` are needed. */
function table(columns, rows) {
  const body = el("tbody");
  const kind = (column) => (column.number ? "number" : "");
  const cell = (column, row) => {
    const value = column.value(row);
    if (value === undefined || value === null) return el(`td.${kind(column)}`, "–");
    return el(`td.${kind(column)}`, column.show ? column.show(value, row) : value);
  };
  const show = (order) =>
    body.replaceChildren(...order.map((row) => el("tr", columns.map((column) => cell(column, row)))));
  const sortBy = (column, head) => {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of head.parentNode.children) other.removeAttribute("aria-sort");
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    const key = (row) => column.value(row) ?? -Infinity;
    show([...rows].sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b)))));
  };
  const heads = columns.map((column) =>
    el(`th.sorts.${kind(column)}`, { onclick: (event) => sortBy(column, event.currentTarget) }, column.title));
  show(rows);
  return el("div.scroll", el("table", el("thead", el("tr", heads)), body));
}

/** Buttons, of which the first is pressed at the start. */
function choices(labels, choose) {
  const press = (chosen) => {
    for (const button of buttons) button.setAttribute("aria-pressed", button === buttons[chosen]);
    choose(chosen);
  };
  const buttons = labels.map((label, index) =>
    el("button", { type: "button", "aria-pressed": index === 0, onclick: () => press(index) }, label));
  return buttons;
}

const menu = (labels, choose, name) =>
  el("select", { "aria-label": name, onchange: (event) => choose(event.target.selectedIndex) },
    labels.map((label) => el("option", label)));

{
  const theme = document.documentElement.dataset;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  theme.theme = new URLSearchParams(location.search).get("theme") ?? preferred;
  document.getElementById("theme").onclick = () => {
    theme.theme = theme.theme === "dark" ? "light" : "dark";
    redraw();
  };
  addEventListener("resize", redraw);
  addEventListener("DOMContentLoaded", () => {
    redraw();
    document.body.dataset.drawn = "true";
  });
}
