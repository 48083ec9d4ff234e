// One warp's access: on the banks of shared memory, and on the sectors of global memory.
"use strict";

const kCell = 16;
const kMargin = 30;
const sampleLabel = ({ place, name, layouts: [{ actual, ideal }] }) => `${place ? `${place}, ` : ""}${name}: ${actual} for ${ideal}`;

/** A grid with a column for each bank. `first` is the number of its first row. */
function bankGrid(banks, name, rows, first, marks) {
  const label = (x, y, text) => svg("text", { x, y, "font-size": 9, "text-anchor": "middle" }, text);
  return svg("svg", { viewBox: `0 0 ${kMargin + banks * kCell} ${kCell * (rows + 1)}`, role: "img", "aria-label": name },
    label(12, 11, "bank"),
    range(banks).map((bank) => label(kMargin + (bank + 0.5) * kCell, 11, bank)),
    range(rows).map((row) => [
      label(14, (row + 1.7) * kCell, row + first),
      range(banks).map((bank) => bankCell(bank, row, "var(--sunken)")),
    ]), marks);
}

const bankCell = (bank, row, fill, ...parts) => svg("rect",
  { x: kMargin + bank * kCell + 1, y: (row + 1) * kCell + 1, width: kCell - 2, height: kCell - 2, rx: 3, fill }, parts);

/** Null if block 0 makes no such access. */
function banksView({ samples: all, gpu }) {
  const samples = all.filter((sample) => sample.shared);
  if (samples.length === 0) return null;
  let [sample, layout] = [samples[0], samples[0].layouts[0]];
  const [verdict, variants, byLane, byWavefront] = [el("p.verdict"), el("span.chips"), el("div"), el("div")];
  const wavefronts = stepper((step) => {
    const showsAll = step === layout.actual;
    const look = ([lane, bank, wavefront, extra]) => [
      wavefront > step ? "var(--group-2)" : extra ? "var(--group-3)" : "var(--group-0)",
      { opacity: wavefront < step && !showsAll ? 0.35 : 1 },
      tipped(`Lane ${lane}, from byte ${format.count(layout.offsets[lane])}: bank ${bank}, in wavefront ${wavefront + 1}`),
    ];
    byLane.replaceChildren(bankGrid(gpu.banks, "The bank of each lane", 32, 0, layout.visits.map((visit) => bankCell(visit[1], visit[0], ...look(visit)))));
    const served = [...layout.visits].reverse().filter(([, , wavefront]) => wavefront <= step);
    byWavefront.replaceChildren(bankGrid(gpu.banks, "The lanes in each wavefront", Math.max(layout.actual, sample.layouts[0].actual), 1, served.map((visit) => {
      const [lane, bank, wavefront] = visit;
      const at = { x: kMargin + (bank + 0.5) * kCell, y: (wavefront + 1.7) * kCell };
      return [bankCell(bank, wavefront, "var(--card)"), bankCell(bank, wavefront, ...look(visit)),
        svg("text", at, { "font-size": 9, "text-anchor": "middle", style: "fill: var(--card); font-weight: 700; pointer-events: none" }, lane)];
    })));
    return showsAll ? "All wavefronts" : `Wavefront ${step + 1} of ${layout.actual}`;
  });
  const chooseLayout = (index) => {
    layout = sample.layouts[index];
    const { actual, ideal } = layout;
    verdict.replaceChildren(el(`b.${actual > ideal ? "bad" : "good"}`, counted(actual, "wavefront")),
      actual > ideal ? `, where ${ideal} would do. ` : ", with no conflict. ", layout.note);
    wavefronts.reset(actual + 1, actual);
  };
  const chooseSample = (index) => {
    sample = samples[index];
    variants.replaceChildren(...(sample.layouts.length > 1 ? choices(sample.layouts.map(({ label }) => label), chooseLayout) : []));
    chooseLayout(0);
  };
  chooseSample(0);
  return card("", "", el("div.controls", menu(samples.map(sampleLabel), chooseSample, "Access"), variants), verdict, wavefronts.controls,
    el("div.pair",
      el("div", el("h3", "What each lane wants"), el("p.note", "A row for each lane."), byLane),
      el("div", el("h3", "When it gets it"), el("p.note", "A row for each wavefront, with the lane that each bank serves."), byWavefront)),
    key([["would be needed anyway", "var(--group-0)"], ["needed only for a conflict", "var(--group-3)"], ["still waiting", "var(--group-2)"]]));
}

/** Lines of 128 bytes, two to a row, with the bytes that lanes want and the sectors that move. */
function sectorPicture({ offsets }, bytes) {
  const [scale, height, gutter] = [4, 18, 70];
  const lanes = range(32).filter((lane) => offsets[lane] !== null);
  const lineOf = (lane) => Math.floor(offsets[lane] / 128);
  const lines = [...new Set(lanes.map(lineOf))].sort((a, b) => a - b);
  const rows = Math.max(Math.min(lines.length, 4), Math.ceil(lines.length / 2));
  const picture = lines.map((line, index) => {
    const own = lanes.filter((lane) => lineOf(lane) === line);
    const piece = (start, length, fill, ...parts) =>
      svg("rect", { x: gutter + start * scale, width: length * scale - 1, height: height - 4, rx: 2, fill }, parts);
    const moves = (sector) => own.some((lane) => Math.floor((offsets[lane] % 128) / 32) === sector);
    return svg("g", { transform: `translate(${Math.floor(index / rows) * (gutter + 128 * scale + 10)} ${(index % rows) * height})` },
      svg("text", { x: gutter - 8, y: 11, "font-size": 11, "text-anchor": "end" }, `+${format.count(128 * (line - lines[0]))}`),
      range(4).map((sector) => piece(32 * sector, 32, moves(sector) ? "var(--group-3)" : "var(--sunken)", { opacity: moves(sector) ? 0.45 : 1 })),
      own.map((lane) => piece(offsets[lane] % 128, bytes, "var(--group-0)", tipped(`Lane ${lane}`))));
  });
  return svg("svg", { viewBox: `0 0 ${(lines.length > rows ? 2 : 1.4) * (gutter + 128 * scale + 10)} ${rows * height}`, role: "img", "aria-label": "The sectors that move" }, picture);
}

/** Null if block 0 makes no such access. */
function sectorsView({ samples: all }) {
  const samples = all.filter((sample) => !sample.shared);
  if (samples.length === 0) return null;
  const [verdict, picture] = [el("p.verdict"), el("div")];
  const choose = (index) => {
    const { layouts: [access], bytes } = samples[index];
    const { actual, ideal, useful } = access;
    verdict.replaceChildren(el(`b.${actual > ideal ? "bad" : "good"}`, counted(actual, "sector")),
      actual > ideal ? `, where ${ideal} would do. ` : ", fully coalesced. ", `Of the ${format.count(32 * actual)} bytes that move, ${useful} are wanted.`);
    picture.replaceChildren(sectorPicture(access, bytes));
  };
  choose(0);
  return card("", "", el("div.controls", menu(samples.map(sampleLabel), choose, "Access")), verdict, picture,
    key([["wanted by a lane", "var(--group-0)"], ["moves with its sector", "color-mix(in srgb, var(--group-3) 45%, transparent)"], ["stays", "var(--sunken)"]]));
}
