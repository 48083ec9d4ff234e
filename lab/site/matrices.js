// Inside the tensor core: a matrix instruction's values, the lanes that hold them, its steps and its rounding.
"use strict";

const kElement = 30;
const kShownColumns = 16;
const lanesIn = (mask) => range(32).filter((lane) => (mask >>> lane) & 1);
const shortValue = (value) => (Math.abs(value) < 9.995 ? Number(value).toFixed(2) : Number(value).toPrecision(3)).replace(/^(-?)0\./, "$1.");

/** "lane 5, as a2" or "shared address 1,040". */
function holderText(matrix, element) {
  const lanes = lanesIn(element.lanes);
  return [lanes.length > 0 && `${lanes.length > 1 ? "lanes" : "lane"} ${lanes.join(" and ")}, as ${matrix.name.length > 1 ? "d" : matrix.name.toLowerCase()}${element.index}`,
    element.address !== undefined && `shared address ${format.count(element.address)}`].filter(Boolean).join(", from ");
}

/**
 * A matrix at (x, y) of a picture. `look` has: showsLanes, lane, columns, valueAt(row, column),
 * isActive(row, column), isChosen(row, column) and choose(row, column).
 */
function matrixGrid(matrix, x, y, title, look) {
  const cell = (row, column, across) => {
    const element = matrix.elements[row * matrix.columns + column];
    const value = look.valueAt?.(row, column) ?? element?.value;
    const [lane] = lanesIn(element?.lanes);
    const fill = !element ? "var(--sunken)" : look.showsLanes ? hue(lane ?? (element.address >> 4) % 8, 0.55)
      : `color-mix(in srgb, var(--series-${value < 0 ? 1 : 0}) ${Math.round(15 + 45 * Math.min(1, Math.abs(value) || 0))}%, transparent)`;
    const isHeld = look.lane !== undefined && (element?.lanes >>> look.lane) & 1;
    const isLit = look.lane === undefined ? look.isActive?.(row, column) ?? true : isHeld;
    const text = !element ? "0" : !look.showsLanes ? shortValue(value) : lane === undefined ? element.address : lanesIn(element.lanes).slice(0, 2).join(",");
    return svg("g", { transform: `translate(${across * kElement} ${row * 0.6 * kElement})`, opacity: isLit ? 1 : 0.3, onclick: () => look.choose?.(row, column) },
      tipped(`${matrix.name}[${row}][${column}]${element ? ` = ${element.value} (${element.bits})\nin ${holderText(matrix, element)}` : " is not stored"}`),
      svg("rect", { width: kElement - 1.5, height: 0.6 * kElement - 1.5, rx: 2, style: `fill: ${fill}`, stroke: look.isChosen?.(row, column) ? "var(--ink)" : "none", "stroke-width": 1.5 }),
      svg("text.value", { x: kElement / 2 - 1, y: 12, "font-size": String(text).length > 4 ? 9 : 10.5, "text-anchor": "middle" }, text));
  };
  return svg("g", { transform: `translate(${x} ${y})` }, svg("text.strong", { y: -6, "font-size": 14 }, title),
    range(matrix.rows).map((row) => (look.columns ?? range(matrix.columns)).map((column, across) => cell(row, column, across))));
}

/** The terms of one fused sum in binary, aligned as the adder aligns them. */
function fusedSumTable({ depths, terms, unit, total, result }, row, column, type) {
  const kLostBits = 8;
  const rows = [["The sum so far", terms[0]], ...depths.map((k, i) => [`A[${row}][${k}] × B[${k}][${column}]`, terms[i + 1]]),
    ["Their sum", total], [type === "f16" ? "Rounded to f16" : "Truncated to f32", result]];
  const top = Math.max(unit, ...rows.map(([, value]) => (typeof value === "number" && value !== 0 ? Math.floor(Math.log2(Math.abs(value))) : unit)));
  const digits = (value, from, count) => range(count).map((i) => Math.floor(Math.abs(value) / 2 ** (from - i)) % 2).join("");
  const binary = (value) => {
    const lost = digits(value, unit - 1, kLostBits);
    return el("code", value < 0 ? "−" : "+", digits(value, top, top - unit + 1), "|", el(`span.${lost.includes("1") ? "bad" : "comment"}`, lost));
  };
  return [
    el("p.note", `Each product is exact. It is then cut to a multiple of 2^${unit}, at the bar, and the red bits are lost. The first digit is 2^${top}.`),
    el("div.scroll", el("table.sum", el("tbody", rows.map(([name, value]) =>
      el("tr", el("td", name), el("td.number", typeof value === "number" ? value.toPrecision(9) : value), el("td", typeof value === "number" && binary(value)))))))];
}

/** `focus` has the row and the column of the chosen result, and is kept up to date. */
function productView({ matrices: [a, b, c, d], steps, sums }, look, focus) {
  const [picture, detail] = [el("div.scroll"), el("div")];
  const [rowInput, columnInput] = [["row", d.rows], ["column", d.columns]].map(([name, count]) => {
    focus[name] = Math.min(focus[name] ?? 0, count - 1);
    return el("input", { type: "number", min: 0, max: count - 1, value: focus[name], oninput: (event) =>
      event.target.validity.valid && choose(name === "row" ? +event.target.value : focus.row, name === "column" ? +event.target.value : focus.column) });
  });
  const covers = (step, row, column) => step.rows.includes(row) && step.columns.includes(column);
  const sumOf = (step, row, column) => sums[row * d.columns + column][step.sum];
  const stepOfChosen = (sum) => steps.findIndex((step) => step.sum === sum && covers(step, focus.row, focus.column));

  // Step 0 shows C, and step i the sums after steps[i - 1].
  const draw = (index) => {
    const step = steps[index - 1];
    const done = steps.slice(0, index);
    const first = focus.column - focus.column % kShownColumns;
    const columns = range(Math.min(kShownColumns, d.columns - first)).map((column) => first + column);
    const uses = (row, k) => step.rows.includes(row) && sumOf(step, row, step.columns[0])?.depths.includes(k);
    const valueAt = (row, column) => {
      const last = done.findLast((one) => covers(one, row, column));
      return last ? sumOf(last, row, column)?.result : c.elements[row * d.columns + column]?.value;
    };
    const [left, top] = [a.columns * kElement + 16, b.rows * 0.6 * kElement + 48];
    const title = (matrix) => `${matrix.name}: ${matrix.rows} × ${matrix.columns} of ${matrix.type}`;
    const width = left + columns.length * kElement;
    picture.replaceChildren(svg("svg", { viewBox: `-2 0 ${width + 2} ${top + d.rows * 0.6 * kElement + 2}`, role: "img", "aria-label": "A, B and their product",
      style: `min-width: ${0.68 * width}px; max-width: ${1.3 * width}px` },
    matrixGrid(a, 0, top, title(a), { ...look, isActive: step && uses }),
    matrixGrid(b, left, 20, title(b), { ...look, columns, isActive: step && ((k, column) => step.columns.includes(column) && step.rows.some((row) => uses(row, k))) }),
    matrixGrid(d, left, top, steps.length === 0 || index === steps.length ? title(d) : index === 0 ? title(c) : "The sums after this step", {
      ...look, columns, choose, valueAt: steps.length > 0 ? valueAt : undefined, isActive: step && ((row, column) => covers(step, row, column)),
      isChosen: (row, column) => row === focus.row && column === focus.column })));

    const { row, column } = focus;
    const element = d.elements[row * d.columns + column];
    const sum = step && sumOf(step, row, column);
    detail.replaceChildren(el("p.verdict", el("b", `D[${row}][${column}]`), element && ` ends as ${element.value} (${element.bits}), in ${holderText(d, element)}.`),
      ...(sum ? [el("h3", `Its part in: ${steps[stepOfChosen(step.sum)].label}`), ...fusedSumTable(sum, row, column, d.type)] : []));
    return step ? `${index} of ${steps.length}. ${step.label}: ${step.rows.length} × ${step.columns.length} × ${sumOf(step, step.rows[0], step.columns[0])?.depths.length}` : "Before the product";
  };
  const stepping = stepper(draw);
  function choose(row, column) {
    Object.assign(focus, { row, column });
    [rowInput.value, columnInput.value] = [row, column];
    stepping.go(stepOfChosen(steps[stepping.step() - 1]?.sum ?? 0) + 1);
  }
  stepping.reset(steps.length + 1, stepOfChosen(0) + 1);
  return {
    redraw: () => stepping.go(stepping.step()),
    parts: [steps.length > 0 && stepping.controls, picture,
      el("div.fields", field("Row of D", rowInput), field("Column", columnInput), el("p.note", "Or click an element of the result.")), detail],
  };
}

function loadView({ matrices }, look) {
  const picture = el("div.scroll");
  const [across, down] = [8 * kElement + 96, 8 * 0.6 * kElement + 34];
  const redraw = () => picture.replaceChildren(svg("svg.wide", { viewBox: `0 0 ${2 * across} ${Math.min(2, matrices.length) * down}`, role: "img", "aria-label": "The loaded matrices" },
    matrices.map((matrix, i) => {
      const [x, y] = [(i >> 1) * across + 90, (i % 2) * down + 24];
      return [matrixGrid(matrix, x, y, matrix.name, look), range(8).map((row) =>
        svg("text", { x: x - 5, y: y + row * 0.6 * kElement + 12, "font-size": 10, "text-anchor": "end" }, `lane ${8 * i + row}: ${matrix.elements[8 * row].address}`))];
    })));
  redraw();
  return { redraw, parts: [picture, el("p.note", "Beside each row are the lane that names it, and its shared address.")] };
}

/** `chooseOperation(index)` fetches another of the warp's matrix instructions. */
function matricesView(answer, focus, chooseOperation) {
  const look = { showsLanes: focus.lanes === 1 };
  const view = answer.is_product ? productView(answer, look, focus) : loadView(answer, look);
  const change = (changes) => {
    Object.assign(look, changes);
    focus.lanes = +look.showsLanes;
    view.redraw();
  };
  const operations = menu(answer.operations.map(({ place, code }, index) => `${index}. ${place}: ${code.split(" ")[0]}`), chooseOperation, "Matrix instruction");
  operations.selectedIndex = answer.chosen;
  operations.dataset.focus = "operation";
  const modes = choices(["Values", "Who holds them"], (choice) => change({ showsLanes: choice === 1 }));
  if (look.showsLanes) modes[1].click();
  return card("", "", el("div.controls", operations, modes,
    menu(["All lanes", ...range(32).map((lane) => `Only lane ${lane}`)], (index) => change({ lane: index > 0 ? index - 1 : undefined }), "Lane")),
  el("p.note", answer.note), view.parts);
}
