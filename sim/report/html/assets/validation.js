// The page of `hgemmsim validate`. Its data is that command's JSON.
"use strict";

const cases = data.cases;
const quantity = data.quantity === "cycles" ? "cycles" : "µs";
const signed = (percent) => `${percent > 0 ? "+" : ""}${percent.toFixed(1)}%`;
const toneOf = (percent) => (Math.abs(percent) <= 5 ? "good" : Math.abs(percent) <= 10 ? "warn" : "bad");
const kernelOf = (one) => one.case.split(" ")[0];

function summary() {
  const count = (bits) => cases.filter((one) => one.bits === bits).length;
  const compared = count("same") + count("different");
  const worst = cases.find((one) => one.error_percent === data.worst_error_percent);
  heading(`${data.gpu} against silicon`, `The simulator beside ${data.device} (${data.measured_on}).`,
    [`${cases.length} cases`, `${data.caches} caches`, `compared in ${quantity}`]);
  tiles([
    { label: "Mean error", value: `${data.mean_error_percent.toFixed(1)}%`,
      tone: toneOf(data.mean_error_percent), note: "of the absolute errors" },
    { label: "Bias", value: signed(data.bias_percent), note: "above 0, the simulator is slower" },
    { label: "Worst case", value: signed(data.worst_error_percent), note: worst.case },
    data.pairs > 0 && { label: "Rank order", value: format.percent(data.pairs_in_order / data.pairs),
      note: `${data.pairs_in_order} of ${data.pairs} pairs in the GPU's order` },
    compared > 0 && { label: "Output bits", value: count("same"), unit: `of ${compared}`,
      tone: count("different") > 0 ? "bad" : "good", note: "cases have the GPU's bits" },
  ]);
}

/** Simulated against measured. `read(case)` gives both, or nothing. */
function agreement(read, unit) {
  const points = cases.filter((one) => read(one)?.measured > 0 && read(one).simulated > 0)
    .map((one) => ({ x: read(one).measured, y: read(one).simulated, one }));
  const values = points.flatMap(({ x, y }) => [x, y]);
  const [min, max] = values.length > 0 ? [Math.min(...values) / 1.3, Math.max(...values) * 1.3] : [1, 10];
  const guide = (factor, style) => ({
    data: [min, max].map((x) => ({ x, y: x * factor })), showLine: true, pointRadius: 0,
    pointHitRadius: 0, borderWidth: 1, borderColor: colour("faint"), ...style,
  });
  const axis = (text) => ({
    type: "logarithmic", min, max, title: { display: true, text },
    afterBuildTicks: (scale) => {
      scale.ticks = scale.ticks.filter(({ value }) => /^[13]e/.test(value.toExponential()));
    },
    ticks: { callback: format.number, maxRotation: 0 },
  });
  return {
    type: "scatter",
    data: { datasets: [
      { data: points, pointRadius: 0.33 * rem(), backgroundColor: tint(series(0), 0.75), borderWidth: 0 },
      guide(1), guide(1.1, { borderDash: [4, 4] }), guide(0.9, { borderDash: [4, 4] }),
    ] },
    options: {
      scales: { x: axis(`GPU, ${unit}`), y: axis(`Simulated, ${unit}`) },
      plugins: { legend: { display: false }, tooltip: { callbacks: {
        label: ({ raw }) => `${raw.one.case}: ${format.number(raw.y)} for ${format.number(raw.x)}`,
      } } },
    },
  };
}

function errorsByKernel() {
  const kernels = [...new Set(cases.map(kernelOf))];
  return {
    type: "scatter",
    data: { datasets: [{
      data: cases.map((one) => ({ x: one.error_percent, y: kernelOf(one), one })),
      backgroundColor: cases.map((one) => tint(colour(toneOf(one.error_percent)), 0.8)),
      pointRadius: 0.36 * rem(), borderWidth: 0,
    }] },
    options: {
      scales: {
        x: { suggestedMin: -10, suggestedMax: 10, ticks: { callback: (value) => `${value}%` },
          grid: { color: ({ tick }) => colour(tick?.value === 0 ? "faint" : "line") } },
        y: { type: "category", labels: kernels, offset: true, grid: { offset: false } },
      },
      plugins: { legend: { display: false }, tooltip: { callbacks: {
        label: ({ raw }) => `${raw.one.case}: ${signed(raw.x)}`,
      } } },
    },
  };
}

function counterCard(profiled) {
  const names = Object.keys(profiled[0].counters);
  let name = names[0];
  const plot = chart(24, () => agreement((one) => one.counters?.[name], name));
  return card("A counter in every case", "Cases in which either side counts nothing are left out.",
    el("div.controls", menu(names, (index) => { name = names[index]; plot.redraw(); })), plot);
}

function stallCard(profiled) {
  let chosen = profiled[0];
  const plot = chart(24, () => {
    const larger = ([, both]) => Math.max(both.measured, both.simulated);
    const stalls = Object.entries(chosen.warp_stalls).sort((a, b) => larger(b) - larger(a)).slice(0, 8);
    const side = (label, key, index) =>
      ({ label, data: stalls.map(([, both]) => both[key]), backgroundColor: series(index), borderRadius: 3 });
    return {
      type: "bar",
      data: { labels: stalls.map(([reason]) => reason),
        datasets: [side("GPU", "measured", 7), side("Simulated", "simulated", 0)] },
      options: { indexAxis: "y", scales: { y: { grid: { display: false } } } },
    };
  });
  const choose = (index) => { chosen = profiled[index]; plot.redraw(); };
  return card("The stalls of one case", "Warp cycles per issued instruction.",
    el("div.controls", menu(profiled.map((one) => one.case), choose)), plot);
}

function caseTable() {
  const number = (title, value, show = format.number) => ({ title, value, show, number: true });
  return table([
    { title: "Case", value: (one) => one.case },
    { title: "Code", value: (one) => one.isa.toUpperCase() },
    number(`GPU ${quantity}`, (one) => one.measured),
    number("Simulated", (one) => one.simulated),
    number("Error", (one) => one.error_percent, (error) => el(`b.${toneOf(error)}`, signed(error))),
    number("GPU's spread", (one) => one.spread_percent, (spread) => `${spread.toFixed(1)}%`),
    { title: "Bits", value: (one) => one.bits,
      show: (bits) => el(`span.${{ same: "good", different: "bad" }[bits] ?? ""}`, bits) },
    number("Kernel µs", (one) => one.kernel_us),
    number("cuBLAS µs", (one) => one.cublas_us),
  ], cases);
}

summary();
section("Time", "How near are the times?", "Each dot is one launch, on the GPU and in the simulator.", cards(
  card("Simulated against measured", "The dashed lines are 10% off.",
    chart(26, () => agreement((one) => one, quantity))),
  card("Error by kernel", "Green is within 5%, amber within 10%.", chart(26, errorsByKernel))));
const profiled = cases.filter((one) => Object.keys(one.counters ?? {}).length > 0);
if (profiled.length > 0) {
  section("Counters", "Are they near for the right reasons?", "The profiler's counters beside the simulator's.",
    cards(counterCard(profiled), stallCard(profiled)));
}
section("Cases", "Every case", "Click a heading to sort.", card("", "", caseTable()));
