// One warp scheduler, cycle by cycle: the warp that it issues, and why each of the others waits.
"use strict";

/** The span of a timeline's row that covers a cycle, by bisection. */
function spanAt({ spans }, cycle) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].until <= cycle) low = middle + 1;
    else high = middle;
  }
  return spans[low]?.from <= cycle ? spans[low] : undefined;
}

function schedulerGrid(rows, cycle, end, go) {
  const [columns, cell, gutter] = [40, 16, 50];
  const first = Math.max(0, Math.min(cycle - columns / 2, end - columns));
  const text = (x, y, content, anchor) => svg("text", { x, y, "font-size": 10, "text-anchor": anchor }, content);
  const cells = rows.map((row, y) => [
    text(gutter - 6, (y + 1.7) * cell, `slot ${y}`, "end"),
    range(columns).map((x) => {
      const span = spanAt(row, first + x);
      return svg("rect", { x: gutter + x * cell + 1, y: (y + 1) * cell + 1, width: cell - 2, height: cell - 2, rx: 3,
        fill: span ? groupColour(span.reason.group) : "var(--sunken)", opacity: span?.reason.group > 1 ? 0.6 : 1, onclick: () => go(first + x) });
    })]);
  const height = (rows.length + 1) * cell;
  return svg("svg.wide", { viewBox: `0 0 ${gutter + columns * cell + 14} ${height + 2}`, role: "img", "aria-label": "Each warp's state around this cycle" },
    range(columns).filter((x) => (first + x) % 5 === 0).map((x) => text(gutter + (x + 0.5) * cell, 10, first + x, "middle")), cells,
    svg("rect", { x: gutter + (cycle - first) * cell, y: cell - 1, width: cell, height: height - cell + 2, rx: 3, fill: "none", stroke: "var(--ink)", "stroke-width": 1.5 }));
}

/** It starts at the first issue from cycle `from`, or else from the middle. */
function schedulersView(profile, { from = profile.timeline.until >> 1 } = {}) {
  const all = timelineRows(profile).filter((row) => !row.isUnit);
  const subCores = [...new Set(all.map((row) => row.subCore))];
  const end = profile.timeline.until;
  let rows = [];
  const [grid, verdict, body] = [el("div.scroll"), el("p.verdict"), el("tbody")];
  const issues = (span) => span?.reason.name === "selected";
  const cycles = stepper((cycle) => {
    const spans = rows.map((row) => spanAt(row, cycle));
    const chosen = spans.find(issues);
    const ready = spans.filter((span) => span?.reason.name === "not_selected").length;
    grid.replaceChildren(schedulerGrid(rows, cycle, end, cycles.go));
    verdict.replaceChildren(chosen ? el("b.good", `Warp ${chosen.warp.warp} of block ${chosen.warp.block} issues`) : el("b.bad", "No warp issues"),
      chosen ? (ready ? `, and ${counted(ready, "other warp")} could have.` : ". No other is ready.") : `: ${spans.some(Boolean) ? "every warp waits" : "the scheduler has none"}.`);
    body.replaceChildren(...spans.map((span, slot) => el(`tr.${issues(span) ? "issues" : ""}`, el("td.number", slot), span ? [
      el("td", `${span.warp.warp} of block ${span.warp.block}`),
      el("td", el("i", { style: `background: ${groupColour(span.reason.group)}` }), issues(span) ? "nothing: it issues" : span.reason.waits_for),
      el("td", el("code", profile.codeAt(span.pc))), el("td", placeOf(profile.lineAt(span.pc))),
    ] : el("td", { colspan: 4 }, "empty"))));
    return `Cycle ${format.count(cycle)}`;
  });
  const nextIssue = (cycle) => Math.min(end - 1,
    ...rows.map(({ spans }) => Math.max(cycle, spans.find((span) => issues(span) && span.until > cycle)?.from ?? end)));
  const choose = (index, cycle) => {
    rows = all.filter((row) => row.subCore === subCores[index]);
    cycles.reset(end, nextIssue(cycle));
  };
  choose(0, from);
  return el("div.card.schedulers",
    el("div.controls", menu(subCores.map((number) => `Sub-core ${number}`), (index) => choose(index, cycles.step()), "Sub-core"),
      el("button", "Next issue", { type: "button", onclick: () => cycles.go(nextIssue(cycles.step() + 1)) })),
    cycles.controls, verdict, grid, profile.stallKey(),
    el("div.scroll", el("table", el("thead", el("tr", el("th.number", "Slot"),
      ["Warp", "It waits for", "Its next instruction", "Line"].map((title) => el("th", title)))), body)));
}
