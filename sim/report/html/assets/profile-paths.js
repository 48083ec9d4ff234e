// One warp, step by step, as its lanes part and meet.
"use strict";

const laneStrip = (active, enabled) => el("span.lanes", range(32).map((lane) =>
  el(`i.${(enabled >>> lane) & 1 ? "on" : (active >>> lane) & 1 ? "off" : ""}`)));

function pathsCard() {
  const shown = 15;
  let log = data.paths[0];
  const [outcome, rows, changes, stack] = [el("p.verdict"), el("tbody"), el("ul.changes"), el("div")];
  const stepRow = (index, now) => {
    const [pc, active, enabled] = log.steps[index];
    return el(`tr.${index === now ? "now" : index > now ? "ahead" : ""}`, { onclick: () => steps.go(index) },
      el("td.number", `#${pc}`), el("td", el("code", codeAt(pc))), el("td", laneStrip(active, enabled)));
  };
  const steps = stepper((now) => {
    const [pc, , , , events] = log.steps[now];
    const [nextPc, running, , entries] = log.steps[now + 1] ?? [];
    const first = Math.max(0, Math.min(now - 4, log.steps.length - shown));
    const line = instructionAt.get(pc)?.line;
    rows.replaceChildren(...range(Math.min(shown, log.steps.length)).map((row) => stepRow(first + row, now)));
    changes.replaceChildren(el("li", line?.text && el("code", `${line.line}  `, highlighted(line.text.trim()))),
      ...events.map((event) => el("li.warn", `↳ ${event}`)));
    const after = entries === undefined ? [] : [...log.stacks[entries], [`run #${nextPc}`, running]].reverse();
    stack.replaceChildren(...after.map(([text, lanes], depth) => el(`div.entry.${depth ? "" : "top"}`, text, laneStrip(lanes, lanes))));
    return `Step ${now + 1} of ${log.steps.length}`;
  });
  const nextChange = (after) => log.steps.findIndex((step, index) => index > after && step[4].length > 0);
  const choose = (index) => {
    log = data.paths[index];
    outcome.textContent = log.outcome;
    steps.reset(log.steps.length, Math.max(0, nextChange(-1)));
  };
  const skip = () => steps.go(Math.max(0, nextChange(+steps.controls.querySelector("input").value)));
  steps.controls.querySelector("input").before(el("button", "Next change", { onclick: skip }));
  choose(0);
  return card("", "", el("div.controls", choices(data.paths.map(({ title }) => title), choose)), outcome, steps.controls,
    el("div.split",
      el("div.scroll", el("table.steps", el("thead", el("tr", el("th.number", { style: "width: 4.2rem" }, "#"),
        el("th", "Instruction"), el("th", { style: "width: 22.4rem" }, "Lanes 0 to 31"))), rows)),
      el("div", el("h3", "At this step"), changes, el("h3", "The stack after it, top first"), stack)),
    key([["runs", "var(--group-0)"], ["on the path, but predicated off", "var(--group-4)"], ["on the stack", "var(--accent)"], ["elsewhere", "var(--line)"]]));
}

if (data.paths.length > 0 && data.paths.every((log) => log.steps.length > 0)) {
  section("Divergence", "When lanes part",
    `A warp issues one instruction at a time, so it runs the sides of a branch in turn. This is warp ${data.paths[0].warp} ` +
    `of block ${data.paths[0].block}, the first that splits.`, pathsCard());
}
