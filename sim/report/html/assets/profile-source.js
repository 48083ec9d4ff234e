// The source, with what each line and each of its instructions did.
"use strict";

class SourceView {
  rows = new Map();

  constructor(profile) {
    const { lines, report } = profile;
    this.profile = profile;
    this.hottest = lines.reduce((a, b) => (cyclesOf(b) > cyclesOf(a) ? b : a));
    const columns = [["Line", 4.5], ["Source"], ["Cycles", 4.5], ["Stalls", 9], ["Runs", 4.8], ["Lanes", 4], ["Wavefronts", 8.5], ["Sectors", 8.5]];
    this.listing = el("div.scroll.listing", el("table",
      el("thead", el("tr", columns.map(([title, width]) =>
        el(["Source", "Stalls"].includes(title) ? "th" : "th.number", title, width && { style: `width: ${width}rem` })))),
      el("tbody", lines.map((line, index) => {
        const before = lines[index - 1];
        const heads = line.file && line.file !== before?.file;
        const skips = !heads && before && line.line !== before.line + 1;
        return [(heads || skips) && el("tr.file", el("td"), el("td", { colspan: 7 }, heads ? line.file : "⋮")), this.lineRow(line)];
      }))));
    const expandAll = (choice) => {
      for (const row of this.rows.values()) row.expand(choice === 1);
    };
    this.element = card("", "", el("div.controls", choices(["Source", `With ${report.isa.toUpperCase()}`], expandAll)),
      this.listing, profile.stallKey());
  }

  tallyCells(tally) {
    if (!tally.executions) return el("td", { colspan: 6 });
    const cost = (both) => el(`td.number.${both?.actual > both?.ideal ? "bad" : ""}`,
      both && `${shortCount(both.actual)} / ${shortCount(both.ideal)}`);
    const lanes = tally.enabled_lanes / tally.executions;
    return [
      el("td.number", format.percent(cyclesOf(tally) / this.profile.report.counters.warp_cycles)),
      el("td", meter(this.profile.stallParts(tally.stalls, cyclesOf(this.hottest)))),
      el("td.number", shortCount(tally.executions)),
      el(`td.number.${tally.divergent_branches ? "bad" : ""}`, lanes.toFixed(1),
        tally.divergent_branches && tipped(`Warps split here ${counted(tally.divergent_branches, "time")}.`)),
      cost(tally.wavefronts), cost(tally.sectors),
    ];
  }

  lineRow(line) {
    const row = el(`tr.${line.executions ? "ran" : "idle"}`, el("td.number.line", line.line || ""),
      el("td.code", { title: line.text }, el("code", line.line ? highlighted(line.text) : "(no source line)")), this.tallyCells(line));
    if (!line.executions) return row;
    let below = null;
    row.expand = (open) => {
      below ??= line.instructions.map((one) => el("tr.instruction", { "data-pc": one.pc },
        el("td.number", `#${one.pc}`), el("td.code", { title: one.code }, el("code", one.code)), this.tallyCells(one)));
      row.ariaExpanded = open;
      if (open) row.after(...below);
      else for (const one of below) one.remove();
    };
    const toggle = () => row.expand(row.ariaExpanded !== "true");
    row.tabIndex = 0;
    row.onclick = toggle;
    row.addEventListener("keydown", (event) => event.key === "Enter" && toggle());
    this.rows.set(line, row);
    return row;
  }

  scrollTo(row) {
    this.listing.scrollTop = row.offsetTop - this.listing.clientHeight / 2;
  }

  /** Scrolls to the line with this number, and opens it, or else scrolls to the hottest. */
  showLine(number) {
    const line = [...this.rows.keys()].find((one) => one.line === number) ?? this.hottest;
    if (line.line === number || line.line === 0) this.rows.get(line)?.expand(true);
    if (this.rows.has(line)) this.scrollTo(this.rows.get(line));
  }

  /** Opens an instruction's line, and marks it. */
  reveal(pc) {
    const row = this.rows.get(this.profile.lineAt(pc));
    if (!row) return;
    row.expand(true);
    this.listing.querySelector(".chosen")?.classList.remove("chosen");
    const chosen = this.listing.querySelector(`[data-pc="${pc}"]`);
    chosen.classList.add("chosen");
    this.listing.scrollIntoView({ block: "nearest" });
    this.scrollTo(chosen);
  }
}
