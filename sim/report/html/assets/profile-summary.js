// A launch's headline figures, findings, stalls and busiest units.
"use strict";

function headlineTiles({ report }) {
  const { occupancy, throughput, check, counters } = report;
  const [time, timeUnit] = format.time(report.time_us).split(" ");
  const { shared_wavefronts: actual, shared_wavefronts_ideal: ideal } = counters;
  const { dram_gb_per_s: rate, peak_dram_gb_per_s: peak } = report.memory;
  return tileRow([
    { label: "Time", value: time, unit: timeUnit, note: `${format.count(report.cycles)} cycles` },
    throughput
      ? { label: "Throughput", value: format.number(throughput.tflops), unit: "TFLOP/s",
        note: `${format.percent(throughput.share_of_peak)} of the ${throughput.peak_of} peak` }
      : { label: "DRAM", value: format.number(rate), unit: "GB/s", note: `${format.percent(rate / peak)} of the peak` },
    { label: "Occupancy", value: occupancy.warps_per_sm, unit: `of ${occupancy.max_warps_per_sm} warps`,
      note: `limited by ${occupancy.limiter.replace("_", " ")}` },
    ideal > 0 && { label: "Bank passes", value: `${format.number(actual / ideal)}×`,
      tone: actual > 1.25 * ideal ? "bad" : "", note: "of the ideal number" },
    { label: "Active lanes", value: (counters.thread_instructions / counters.warp_instructions).toFixed(1),
      unit: "of 32", note: `${shortCount(counters.warp_instructions)} warp instructions` },
    check && { label: "Result", value: check.passed ? "Right" : "Wrong", tone: check.passed ? "good" : "bad",
      note: `relative error ${check.relative_error?.toExponential(1)}` },
  ]);
}

const findingCard = (rank, tone, title, ...parts) =>
  el("div.card.finding", { style: `--tone: var(--${tone})` }, el("div.rank", rank), el("div", el("h3", title), parts));

function findingCards(profile, reveal) {
  const quote = (pc) => {
    const line = profile.lineAt(pc);
    return line && el("button.quote", { type: "button", onclick: () => reveal(pc) },
      el("code", el("b", placeOf(line) || `#${pc}`), line.text ? highlighted(line.text.trim()) : profile.codeAt(pc)));
  };
  const hazards = (profile.hazards ?? []).map((hazard) => findingCard("!", "bad", hazard.title,
    quote(hazard.access.pc), hazard.other && quote(hazard.other.pc), el("p", hazard.detail), el("p.advice", hazard.advice)));
  const findings = profile.findings.map((finding, index) => {
    const isWaste = ["bank_conflict", "uncoalesced", "narrow_load", "divergence", "local_memory"].includes(finding.kind);
    const percent = (share) => `${Math.round(100 * share)}%`;
    return findingCard(index + 1, isWaste ? "bad" : "accent", finding.title,
      el("div.weight", meter([[finding.estimated_gain, "var(--tone)"]]),
        `May save ${percent(finding.estimated_gain)} of the time; ${percent(finding.share)} ${finding.share_of}`),
      quote(finding.pc), el("p", finding.detail), finding.advice.map((advice) => el("p.advice", advice)));
  });
  return hazards.length + findings.length > 0 ? [hazards, findings] : card("Nothing stands out", "No line wastes much, and no unit or stall dominates.");
}

function stallCard(profile) {
  const { report } = profile;
  const reasonNamed = new Map(profile.stall_key.reasons.map((reason) => [reason.name, reason]));
  const total = sum(Object.values(report.warp_stalls));
  const largest = Object.entries(report.warp_stalls).filter(([, cycles]) => cycles >= 0.005 * total)
    .sort((a, b) => b[1] - a[1]).slice(0, 8);
  return card("Where warps spend their cycles",
    `A warp issues once in ${format.number(total)} cycles. Every other cycle has a reason.`,
    meter(profile.stallParts(report.warp_stalls, total), "tall"),
    ranking(largest.map(([name, cycles]) => [name, cycles / largest[0][1], groupColour(reasonNamed.get(name).group),
      format.percent(cycles / total), `The warp waits for ${reasonNamed.get(name).waits_for}.`])),
    profile.stallKey());
}

function unitCard({ report, bottleneck }) {
  const names = { issue: "warp schedulers", l1_and_shared: "L1 and shared memory", l2: "L2", dram: "DRAM",
    lsu: "load-store units", tensor: "tensor cores", crossbar: "crossbar from L2", gpc_writes: "crossbar to L2",
    mma_operands: "mma operand path", register_banks: "register banks", fetch: "instruction fetch", l1_tags: "L1 tags",
    tma: "TMA units", cluster_links: "cluster network", sm_reads: "SM read ports", sm_writes: "SM write ports",
    l2_link: "link between L2 partitions", chiplet_link: "link between chiplets", remote_link: "link to other memory",
    block_dispatch: "block dispatch" };
  const busiest = Object.entries(report.utilisation).sort((a, b) => b[1] - a[1]).slice(0, 6);
  return card("The busiest units", "The share of the active cycles for which each worked, over the whole GPU.",
    ranking(busiest.map(([unit, busy]) => [names[unit] ?? `${unit} pipe`, busy, "var(--accent)", format.percent(busy)])),
    el("p", "The bottleneck is ", el("code", bottleneck.resource), `: ${bottleneck.reason}.`),
    (report.key_notes ?? []).map(({ key, text }) => el("p", el("code", key), ` ${text}.`)));
}

/** `reveal(pc)` shows an instruction in its source. */
function findingsView(profile, reveal) {
  const [left, right] = [el("div.column", findingCards(profile, reveal)), el("div.column", stallCard(profile))];
  (left.children.length > 1 ? right : left).append(unitCard(profile));
  return el("div.split", left, right);
}
