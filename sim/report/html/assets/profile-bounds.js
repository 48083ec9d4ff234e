// The roofline, and the traffic between the levels of memory.
"use strict";

/** The colours of DRAM, L2, and L1 with shared memory. */
const kLevelSeries = [3, 4, 1];

/** Writes each roof's name along it. */
const roofLabels = {
  id: "roofLabels",
  afterDatasetsDraw({ ctx, data: { datasets }, scales: { x, y } }) {
    for (const { roof, data: ends, borderColor } of datasets.filter((set) => set.roof)) {
      const [from, to] = ends.map((end) => ({ x: x.getPixelForValue(end.x), y: y.getPixelForValue(end.y) }));
      const isFlat = ends[0].y === ends[1].y;
      ctx.save();
      ctx.translate(isFlat ? to.x : from.x, from.y);
      ctx.rotate(Math.atan2(to.y - from.y, to.x - from.x));
      ctx.font = `600 ${0.8 * rem()}px ${Chart.defaults.font.family}`;
      ctx.fillStyle = borderColor;
      ctx.textAlign = isFlat ? "right" : "left";
      ctx.textBaseline = "bottom";
      ctx.fillText(roof, isFlat ? -4 : 2.5 * rem(), -2);
      ctx.restore();
    }
  },
};

function rooflineConfig(roofline) {
  const { operations, tflops, levels, ceilings } = roofline;
  const top = Math.max(...ceilings.map((ceiling) => ceiling.peak_tflops));
  const widest = Math.max(...levels.map((level) => level.peak_gb_per_s)) / 1000;
  const intensities = levels.filter((level) => level.bytes > 0).map((level) => operations / level.bytes);
  const decade = (value, round) => 10 ** round(Math.log10(value));
  const left = decade(Math.min(0.1, ...intensities.map((intensity) => intensity / 1.5)), Math.floor);
  const right = decade(Math.max(5000, ...intensities.map((intensity) => intensity * 2)), Math.ceil);
  const bottom = decade(Math.min(tflops / 2, 1), Math.floor);
  const roof = (name, borderColor, from, to) =>
    ({ roof: name, data: [from, to], borderColor, showLine: true, borderWidth: 2, pointRadius: 0, pointHitRadius: 0 });
  const tone = (index) => series(kLevelSeries[index]);

  const dots = levels.flatMap(({ name, bytes }, index) => (bytes === 0 ? [] : [{
    label: `This kernel, against ${name}`, data: [{ x: operations / bytes, y: tflops }],
    backgroundColor: tone(index), borderColor: colour("card"), pointRadius: 0.5 * rem(), pointHoverRadius: 0.6 * rem(),
  }]));
  const slopes = levels.map(({ name, peak_gb_per_s: peak }, index) => {
    const start = Math.max(left, 1000 * bottom / peak);
    return roof(`${name}, ${format.number(peak / 1000)} TB/s`, tone(index),
      { x: start, y: start * peak / 1000 }, { x: 1000 * top / peak, y: top });
  });
  const flats = ceilings.filter((ceiling) => ceiling.peak_tflops > 0).map(({ name, peak_tflops: peak, operations: used }) => ({
    ...roof(`${name}, ${format.number(peak)}`, colour(used > 0.1 * operations ? "ink" : "faint"),
      { x: peak / widest, y: peak }, { x: right, y: peak }),
    borderDash: used > 0.1 * operations ? [] : [5, 4], borderWidth: 1.5,
  }));
  const axis = (text, min, max) => ({
    type: "logarithmic", min, max, title: { display: true, text },
    afterBuildTicks(scale) {
      scale.ticks = scale.ticks.filter(({ value }) => /^1\.0e/.test(value.toExponential(1)));
    },
    ticks: { callback: (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 1 }), maxRotation: 0 },
  });
  return {
    type: "scatter",
    data: { datasets: [...dots, ...slopes, ...flats] },
    plugins: [roofLabels],
    options: {
      scales: { x: axis("Operations for each byte", left, right), y: axis("TFLOP/s", bottom, top * 2.5) },
      plugins: { legend: { display: false }, tooltip: { callbacks: {
        label: ({ dataset, raw }) => `${dataset.label}: ${format.number(raw.x)} operations a byte`,
      } } },
    },
  };
}

function rooflineCard({ roofline, report }) {
  const { operations, tflops, bound } = roofline;
  if (operations === 0) {
    const rate = (level) => level.bytes / report.time_us / 1000;
    return card("Bandwidth", "Without floating-point arithmetic, a kernel has no place on a roofline. Only these limits apply.",
      ranking([...roofline.levels.entries()].reverse().map(([index, level]) => [level.name, rate(level) / level.peak_gb_per_s,
        `var(--series-${kLevelSeries[index]})`, `${format.number(rate(level))} of ${format.number(level.peak_gb_per_s)} GB/s`])));
  }
  return card("Roofline",
    `Each dot is this kernel, by the bytes that it moves at the level of that colour. It reaches ` +
    `${format.number(tflops)} TFLOP/s, ${format.percent(tflops / bound.tflops)} of its lowest roof: ${bound.name}.`,
    chart(28, () => rooflineConfig(roofline)));
}

function memoryCard({ roofline, report, gpu }) {
  const { counters } = report;
  const width = 620;
  const [dram, l2, banks] = roofline.levels;
  const { l1_hit_rate: l1Hits, l2_hit_rate: l2Hits } = report.memory;
  const hits = (rate) => (rate === undefined ? "no loads" : `${format.percent(rate)} hits`);
  const box = (x, y, span, title, note) => svg("g",
    svg("rect", { x, y, width: span, height: 50, rx: 9, fill: "var(--sunken)", stroke: "var(--line)" }),
    svg("text.strong", { x: x + span / 2, y: y + 22, "text-anchor": "middle", "font-size": 15 }, title),
    svg("text", { x: x + span / 2, y: y + 39, "text-anchor": "middle", "font-size": 12 }, note));
  // An arrow grows with the share of its level's bandwidth that it takes.
  const arrow = (x, top, up, label, bytes, level) => {
    const rate = bytes / report.time_us / 1000;
    const load = Math.min(1, rate / level.peak_gb_per_s);
    const half = 1 + 13 * Math.sqrt(load);
    const [tip, tail, neck] = up ? [top + 4, top + 76, top + 20] : [top + 76, top + 4, top + 60];
    const side = (sign) => [[x + sign * (half + 6), neck], [x + sign * half, neck], [x + sign * half, tail]];
    const text = (line, content, kind = "") =>
      svg(`text.${kind}`, { x: x + 25, y: top + 27 + 16 * line, "font-size": 12.5 }, content);
    return svg("g", tipped(`${format.percent(load)} of the ${format.number(level.peak_gb_per_s)} GB/s of ${level.name}`),
      svg("polygon", { points: [[x, tip], ...side(1), ...side(-1).reverse()].join(" "),
        fill: bytes > 0 ? `var(--series-${kLevelSeries[roofline.levels.indexOf(level)]})` : "var(--line)" }),
      text(0, label), text(1, format.bytes(bytes), "strong"), bytes > 0 && text(2, `${format.number(rate)} GB/s`));
  };
  const stored = 32 * counters.global_store_sectors;
  const fetched = 32 * counters.l1_miss_sectors;
  // Bulk copies, atomics and local memory are the rest of what SMs ask of L2.
  const other = Math.max(0, l2.bytes - stored - fetched);
  return card("Memory traffic", "The bytes on each link. An arrow widens as its link nears its peak.",
    svg("svg", { viewBox: `-1 -1 ${width + 2} 442`, role: "img", "aria-label": "The bytes between the levels of memory" },
      box(0, 0, width, "Warps", `${shortCount(counters.warp_instructions)} instructions on ${gpu.sms} SMs`),
      arrow(60, 50, true, "global loads", 32 * counters.global_load_sectors, banks),
      arrow(230, 50, false, "global stores", stored, banks),
      arrow(450, 50, true, "passes of the banks", 4 * gpu.banks * counters.shared_wavefronts, banks),
      box(0, 130, 380, "L1", hits(l1Hits)),
      box(395, 130, 225, "Shared memory", `${shortCount(counters.shared_wavefronts - counters.shared_wavefronts_ideal)} wavefronts lost to conflicts`),
      arrow(60, 180, true, "misses", fetched, l2),
      arrow(230, 180, false, "stores", stored, l2),
      arrow(450, 180, true, "bulk copies, others", other, l2),
      box(0, 260, width, "L2", `${format.bytes(gpu.l2_bytes)}, ${hits(l2Hits)}`),
      arrow(60, 310, true, "reads", counters.dram_read_bytes, dram),
      arrow(230, 310, false, "writes", counters.dram_write_bytes, dram),
      box(0, 390, width, "DRAM", `${format.percent(report.memory.dram_gb_per_s / dram.peak_gb_per_s)} of its peak`)));
}

const boundsView = (profile) => cards(rooflineCard(profile), memoryCard(profile));
