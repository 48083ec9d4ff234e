// The top of a launch's page, and what its other parts share.
"use strict";

const report = data.report;
const counters = report.counters;
const { groups, reasons } = data.stall_key;
const reasonNamed = new Map(reasons.map((reason) => [reason.name, reason]));
const instructionAt = new Map(data.lines.flatMap((line) => line.instructions.map((one) => [one.pc, { ...one, line }])));

const placeOf = (line) => (line.line > 0 ? `${line.file}:${line.line}` : "");
const codeAt = (pc) => instructionAt.get(pc)?.code ?? `instruction ${pc}`;
const groupColour = (group) => `var(--group-${group})`;
const cyclesOf = (tally) => sum(Object.values(tally.stalls ?? {}));
const shortCount = (count) =>
  (count < 1e4 ? format.count(count) : format.scaled(count, 1000, ["", "k", "M", "G", "T"]).replace(" ", ""));
const product = (extents) => extents.reduce((total, extent) => total * extent, 1);
const counted = (count, noun) => `${format.count(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A bar of parts, each [share, CSS colour, tip]. */
const meter = (parts, kind = "") => el(`div.meter.${kind}`, parts.map(([share, fill, text]) =>
  el("span", { style: `width: ${100 * share}%; background: ${fill}` }, text && tipped(text))));

/** The parts of a meter for stall cycles by reason, on a scale where `whole` fills it. */
function stallParts(stalls, whole) {
  const total = sum(Object.values(stalls));
  return reasons.filter(({ name }) => stalls[name] > 0).sort((a, b) => a.group - b.group).map((reason) => [
    stalls[reason.name] / whole, groupColour(reason.group),
    `${reason.name}, ${format.percent(stalls[reason.name] / total)}\nThe warp waits for ${reason.waits_for}.`]);
}

const key = (entries) => el("div.key", entries.map(([label, fill]) =>
  el("span", el("i", { style: `background: ${fill}` }), label)));
const stallKey = () => key(groups.map((name, group) => [name, groupColour(group)]));

/** Rows of [label, share, CSS colour, amount, tip]. */
const ranking = (rows) => el("div.ranking", rows.map(([label, share, fill, amount, text]) =>
  el("div", tipped(text), el("span", label), meter([[share, fill]]), el("span.amount", amount))));

/** Buttons and a slider over steps 0 to count - 1. `show(step)` draws one and returns its caption. */
function stepper(show) {
  const slider = el("input", { type: "range", min: 0, "aria-label": "Step", oninput: () => go(+slider.value) });
  const caption = el("span.readout");
  let timer = null;
  const go = (step) => {
    slider.value = step;
    caption.textContent = show(+slider.value);
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  };
  const play = el("button", "Play", { onclick() {
    if (timer) return pause();
    if (slider.value === slider.max) go(0);
    play.textContent = "Pause";
    timer = setInterval(() => (slider.value === slider.max ? pause() : go(+slider.value + 1)), 450);
  } });
  const move = (label, name, by) =>
    el("button", label, { "aria-label": name, onclick: () => go(+slider.value + by) });
  return {
    controls: el("div.controls", move("←", "Back", -1), play, move("→", "Next", 1), slider, caption),
    go,
    reset(count, step) {
      pause();
      slider.max = count - 1;
      go(step);
    },
  };
}

function headline() {
  const { launch, occupancy, throughput, check } = report;
  const code = `${report.isa.toUpperCase()}${report.target ? ` for ${report.target}` : ""}`;
  heading(report.workload,
    `${counted(product(launch.grid), "block")} of ${counted(product(launch.block), "thread")} on the ` +
    `${data.gpu.description || report.gpu}, from ${code}, with ${report.caches} caches. This GPU is ${data.gpu.trust}. ${report.note ?? ""}`,
    [...Object.entries(report.params ?? {}).map(([name, value]) => `${name} = ${value}`), ...report.settings]);
  const [time, timeUnit] = format.time(report.time_us).split(" ");
  const { shared_wavefronts: actual, shared_wavefronts_ideal: ideal } = counters;
  const { dram_gb_per_s: rate, peak_dram_gb_per_s: peak } = report.memory;
  tiles([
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

function quote(pc) {
  const line = instructionAt.get(pc)?.line;
  if (!line) return null;
  return el("a.quote", { href: "#source", onclick: () => revealInstruction(pc) },
    el("code", el("b", placeOf(line) || `#${pc}`), line.text ? highlighted(line.text.trim()) : codeAt(pc)));
}

const findingCard = (rank, tone, title, ...parts) =>
  el("div.card.finding", { style: `--tone: var(--${tone})` }, el("div.rank", rank), el("div", el("h3", title), parts));

function findingCards() {
  const hazards = (data.hazards ?? []).map((hazard) => findingCard("!", "bad", hazard.title,
    quote(hazard.access.pc), hazard.other && quote(hazard.other.pc), el("p", hazard.detail), el("p.advice", hazard.advice)));
  const findings = data.findings.map((finding, index) => {
    const isWaste = ["bank_conflict", "uncoalesced", "narrow_load", "divergence", "local_memory"].includes(finding.kind);
    return findingCard(index + 1, isWaste ? "bad" : "accent", finding.title,
      el("div.weight", meter([[finding.share, "var(--tone)"]]), `${Math.round(100 * finding.share)}% ${finding.share_of}`),
      quote(finding.pc), el("p", finding.detail), finding.advice.map((advice) => el("p.advice", advice)));
  });
  return hazards.length + findings.length > 0 ? [hazards, findings] : card("Nothing stands out", "No line wastes much, and no unit or stall dominates.");
}

function stallCard() {
  const total = sum(Object.values(report.warp_stalls));
  const largest = Object.entries(report.warp_stalls).filter(([, cycles]) => cycles >= 0.005 * total)
    .sort((a, b) => b[1] - a[1]).slice(0, 8);
  return card("Where warps spend their cycles",
    `A warp issues once in ${format.number(total)} cycles. Every other cycle has a reason.`,
    meter(stallParts(report.warp_stalls, total), "tall"),
    ranking(largest.map(([name, cycles]) => [name, cycles / largest[0][1], groupColour(reasonNamed.get(name).group),
      format.percent(cycles / total), `The warp waits for ${reasonNamed.get(name).waits_for}.`])),
    stallKey());
}

function unitCard() {
  const names = { issue: "warp schedulers", l1_and_shared: "L1 and shared memory", l2: "L2", dram: "DRAM",
    lsu: "load-store units", tensor: "tensor cores", crossbar: "crossbar" };
  const busiest = Object.entries(report.utilisation).sort((a, b) => b[1] - a[1]).slice(0, 6);
  return card("The busiest units", "The share of the active cycles for which each worked, over the whole GPU.",
    ranking(busiest.map(([unit, busy]) => [names[unit] ?? `${unit} pipe`, busy, "var(--accent)", format.percent(busy)])));
}

/** C++, in spans for its comments, numbers and keywords. */
function highlighted(text) {
  const token = new RegExp("(//.*|\\b\\d[\\w.]*|\\b(?:__\\w+__|asm|auto|bool|char|const|constexpr|double|else|extern|" +
    "float|for|half2?|if|int|return|struct|template|unsigned|using|void|volatile|while)\\b)");
  return text.split(token).map((part, index) => {
    if (index % 2 === 0) return part;
    return el(`span.${part.startsWith("//") ? "comment" : /^\d/.test(part) ? "literal" : "keyword"}`, part);
  });
}

headline();
{
  const [left, right] = [el("div.column", findingCards()), el("div.column", stallCard())];
  (left.children.length > 1 ? right : left).append(unitCard());
  section("Findings", "What to change", "First the work that the code wastes, then what the launch waits for.",
    el("div.split", left, right));
}
