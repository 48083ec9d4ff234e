// One warp, step by step, as its lanes split and reconverge: under each divergence model, side by side.
"use strict";

const laneBit = (mask, lane) => Number((BigInt(mask) >> BigInt(lane)) & 1n);

/** One model's column. `lineText(file, number)` gives a line of source, if it is known. */
class PathColumn {
  constructor(log, lineText, go) {
    Object.assign(this, { log, lineText, go });
    this.lanes = log.steps.reduce((all, [, active]) => all | BigInt(active), 0n).toString(2).length;
    this.parts = { history: el("div"), source: el("pre.excerpt"), changes: el("ul.changes"), stack: el("tbody") };
    const heads = log.is_stack ? ["", "Reconvergence PC", "Next PC", "Mask"] : ["State", "Reconverges at", "Next PC", "Mask"];
    this.element = el("div", el("h3", log.title), el(`p.note.${log.fault ? "bad" : ""}`, log.outcome),
      el("h4", "The lanes that run in each step, in the colour of their line"), this.parts.history,
      el("h4", log.is_stack ? "The stack before this step, with its top first" : "The warp's paths before this step"),
      el("div.scroll.stack", el("table", el("thead", el("tr", heads.map((title) => el("th", title)))), this.parts.stack)),
      this.parts.source, this.parts.changes);
  }

  /** [file, line number]. */
  placeAt(pc) {
    const [, file, number] = /^(.*):(\d+)$/.exec(this.log.code[pc]?.[1] ?? "") ?? [];
    return [file, +number];
  }

  /** "#12" with the label or the number of its source line. */
  pcText(name) {
    const [file, number] = name.startsWith("#") ? this.placeAt(name.slice(1)) : [];
    const label = number && /^\s*([$\w]+):\s*$/.exec(this.lineText(file, number - 1) ?? "")?.[1];
    return label ? `${label} (${name})` : number ? `${name}, line ${number}` : name || "–";
  }

  mask(active, enabled = active) {
    const digits = range(this.lanes).map((lane) => laneBit(active, lane)).join("");
    return [el(`span.lanes.${this.lanes <= 8 ? "few" : ""}`, { role: "img", "aria-label": `Lanes from 0: ${digits}` },
      range(this.lanes).map((lane) => el(`i.${laneBit(enabled, lane) ? "on" : laneBit(active, lane) ? "off" : ""}`))),
    this.lanes <= 8 && el("code", ` ${digits}`)];
  }

  history(now) {
    const { steps } = this.log;
    const [columns, width, height] = [Math.min(Math.max(steps.length, 24), 64), 400, this.lanes <= 8 ? 12 : 2.5];
    const first = Math.max(0, Math.min(now - columns / 2, steps.length - columns)) | 0;
    const cell = width / columns;
    return svg("svg", { viewBox: `-1 -2 ${width + 2} ${this.lanes * height + 4}`, role: "img", "aria-label": "Lanes against steps" },
      steps.slice(first, first + columns).map(([pc, active], x) => svg("g", { onclick: () => this.go(first + x) },
        svg("rect", { x: x * cell, width: cell - 1, height: this.lanes * height, fill: "var(--sunken)" }),
        range(this.lanes).filter((lane) => laneBit(active, lane)).map((lane) =>
          svg("rect", { x: x * cell, y: lane * height, width: cell - 1, height: height * 0.9, fill: hue(this.placeAt(pc)[1] || pc) })))),
      svg("rect", { x: (now - first) * cell - 0.5, y: -1, width: cell, height: this.lanes * height + 2, fill: "none", stroke: "var(--ink)", "stroke-width": 1.5 }));
  }

  show(step) {
    const { log, parts } = this;
    const now = Math.min(step, log.steps.length - 1);
    const [pc, active, enabled, stack, changes] = log.steps[now];
    const [file, number] = this.placeAt(pc);
    parts.history.replaceChildren(this.history(now));
    parts.stack.replaceChildren(...[...log.stacks[stack]].reverse().map(([reconverges, next, lanes, state], depth) =>
      el(`tr.${depth ? "" : "top"}`, el("td", log.is_stack ? (depth ? "" : "top →") : state), el("td", this.pcText(reconverges)),
        el("td", this.pcText(next ?? `#${pc}`)), el("td", this.mask(lanes)))));
    parts.source.hidden = this.lineText(file, number) === undefined;
    parts.source.replaceChildren(...range(7).map((row) => Math.max(1, number - 3) + row).map((line) =>
      el(`div.${line === number ? "now" : ""}`, line === number && { style: `border-color: ${hue(line)}` },
        el("b", line), highlighted(this.lineText(file, line) ?? ""))));
    parts.changes.replaceChildren(el("li", el("code", `#${pc}  ${log.code[pc][0]}`)), el("li", this.mask(active, enabled)),
      ...changes.map((change) => el("li.warn", `↳ ${change}`)));
  }
}

/** Null if the warp runs no instruction. */
function pathsView(logs, lineText) {
  if (logs.length === 0 || logs.some((log) => log.steps.length === 0)) return null;
  const count = Math.max(...logs.map((log) => log.steps.length));
  const columns = logs.map((log) => new PathColumn(log, lineText, (step) => steps.go(step)));
  const steps = stepper((step) => {
    for (const column of columns) column.show(step);
    return `Step ${step + 1} of ${count}`;
  });
  // A change shows in the table at the step after the one that makes it.
  const changed = range(count).filter((step) => logs.some((log) => log.steps[step - 1]?.[4].length > 0));
  const jump = (label, find) => el("button", label, { type: "button", onclick: () => steps.go(find(steps.step())) });
  steps.controls.querySelector("input").before(
    jump("Previous change", (now) => changed.findLast((step) => step < now) ?? 0),
    jump("Next change", (now) => changed.find((step) => step > now) ?? count - 1));
  const depth = (step) => logs[0].stacks[logs[0].steps[step]?.[3]]?.length ?? 0;
  steps.reset(count, changed.reduce((deepest, step) => (depth(step) > depth(deepest) ? step : deepest), 0));
  return el("div.card.paths", steps.controls, el("div.pair", columns.map((column) => column.element)),
    key([["runs", "var(--group-0)"], ["on the path, but predicated off", "var(--group-4)"], ["elsewhere", "var(--line)"]]),
    logs.map((log) => log.fault && el("p.bad", `${log.title}: ${log.fault}`)));
}
