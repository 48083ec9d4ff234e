// The source, with what each line and each of its instructions did.
"use strict";

const hottestLine = data.lines.reduce((a, b) => (cyclesOf(b) > cyclesOf(a) ? b : a));
const lineRows = new Map();

function tallyCells(tally) {
  if (!tally.executions) return el("td", { colspan: 6 });
  const cost = (both) => el(`td.number.${both?.actual > both?.ideal ? "bad" : ""}`,
    both && `${shortCount(both.actual)} / ${shortCount(both.ideal)}`);
  const lanes = tally.enabled_lanes / tally.executions;
  return [
    el("td.number", format.percent(cyclesOf(tally) / counters.warp_cycles)),
    el("td", meter(stallParts(tally.stalls, cyclesOf(hottestLine)))),
    el("td.number", shortCount(tally.executions)),
    el(`td.number.${tally.divergent_branches ? "bad" : ""}`, lanes.toFixed(1),
      tally.divergent_branches && tipped(`Warps split here ${counted(tally.divergent_branches, "time")}.`)),
    cost(tally.wavefronts), cost(tally.sectors),
  ];
}

function lineRow(line) {
  const row = el(`tr.${line.executions ? "ran" : "idle"}`, el("td.number.line", line.line || ""),
    el("td.code", { title: line.text }, el("code", line.line ? highlighted(line.text) : "(no source line)")), tallyCells(line));
  if (!line.executions) return row;
  let below = null;
  row.expand = (open) => {
    below ??= line.instructions.map((one) => el("tr.instruction", { "data-pc": one.pc },
      el("td.number", `#${one.pc}`), el("td.code", { title: one.code }, el("code", one.code)), tallyCells(one)));
    row.ariaExpanded = open;
    if (open) row.after(...below);
    else below.forEach((one) => one.remove());
  };
  const toggle = () => row.expand(row.ariaExpanded !== "true");
  row.tabIndex = 0;
  row.onclick = toggle;
  row.onkeydown = (event) => event.key === "Enter" && toggle();
  lineRows.set(line, row);
  return row;
}

const listing = el("div.scroll.listing", el("table",
  el("thead", el("tr", [["Line", 4.5], ["Source"], ["Cycles", 4.5], ["Stalls", 9], ["Runs", 4.8], ["Lanes", 4], ["Wavefronts", 8.5], ["Sectors", 8.5]]
    .map(([title, width]) => el(["Source", "Stalls"].includes(title) ? "th" : "th.number", title, width && { style: `width: ${width}rem` })))),
  el("tbody", data.lines.map((line, index) => {
    const before = data.lines[index - 1];
    const heads = line.file && line.file !== before?.file;
    const skips = !heads && before && line.line !== before.line + 1;
    return [(heads || skips) && el("tr.file", el("td"), el("td", { colspan: 7 }, heads ? line.file : "⋮")), lineRow(line)];
  }))));

function scrollListingTo(row) {
  listing.scrollTop = row.offsetTop - listing.clientHeight / 2;
}

/** Opens an instruction's line, and marks it. */
function revealInstruction(pc) {
  const row = lineRows.get(instructionAt.get(pc)?.line);
  if (!row) return;
  row.expand(true);
  listing.querySelector(".chosen")?.classList.remove("chosen");
  const chosen = listing.querySelector(`[data-pc="${pc}"]`);
  chosen.classList.add("chosen");
  scrollListingTo(chosen);
}

section("Source", "Line by line",
  `Click a line to see its ${report.isa.toUpperCase()}. A stall is charged to the instruction that it holds up. ` +
  "Wavefronts (shared memory) and sectors (global memory) are actual / ideal.",
  card("", "", el("div.controls", choices(["Source", `With ${report.isa.toUpperCase()}`],
    (choice) => lineRows.forEach((row) => row.expand(choice === 1)))), listing, stallKey()));
if (hottestLine.line === 0) lineRows.get(hottestLine)?.expand(true);
scrollListingTo(lineRows.get(hottestLine));
