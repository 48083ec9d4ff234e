// How block 0 copies its first tiles from global to shared memory, one warp's instruction at a time.
"use strict";

/**
 * Rows of bytes, with a piece for each lane of each step. `locate(piece)` gives a piece's row, first
 * byte and size, and `label(row)` a row's name. Returns the picture, and a function that shows a step.
 */
function copyPicture(name, pieces, locate, label, least) {
  const [height, gutter, width] = [11, 58, 384];
  const rows = [...new Set(pieces.map((piece) => locate(piece)[0]))];
  rows.sort((a, b) => String(a).localeCompare(String(b), "en", { numeric: true }));
  const left = least ? 0 : Math.min(...pieces.map((piece) => locate(piece)[1]));
  const scale = width / Math.max(least, ...pieces.map((piece) => locate(piece)[1] + locate(piece)[2] - left));
  const shapes = pieces.map((piece) => {
    const [row, byte, size] = locate(piece);
    const [x, y, span] = [gutter + (byte - left) * scale, rows.indexOf(row) * height, size * scale];
    return svg("g", tipped(`Lane ${piece.lane} of warp ${piece.warp}: ${counted(piece.bytes[0], "byte")} from byte ${piece.byte} of row ` +
      `${piece.row} of ${piece.buffer}, to shared address ${piece.address}`),
    svg("rect", { x, y, width: Math.max(span - 0.8, 0.5), height: height - 1, rx: 1.5, fill: hue(piece.column) }),
    span >= 10 && svg("text", { x: x + span / 2, y: y + 8, "font-size": 8, "text-anchor": "middle", style: "fill: #111" }, piece.lane));
  });
  const picture = svg("svg", { viewBox: `0 0 ${gutter + width} ${rows.length * height}`, role: "img", "aria-label": name },
    rows.map((row, y) => [
      svg("text", { x: gutter - 5, y: y * height + 8, "font-size": 8, "text-anchor": "end" }, label(row)),
      svg("rect", { x: gutter, y: y * height, width, height: height - 1, fill: "var(--sunken)" })]), shapes);
  const show = (step) => {
    for (const [i, shape] of shapes.entries()) shape.setAttribute("opacity", pieces[i].step === step ? 1 : pieces[i].step < step ? 0.4 : 0.1);
  };
  return { picture, show };
}

/** Null if no thread of block 0 copies to shared memory. */
function tileCopyView(profile) {
  const all = profile.tile_copy;
  if (all.length === 0) return null;
  const bankRow = 4 * profile.gpu.banks;
  const buffers = [...new Set(all.map((step) => step.lanes[0][1]))];
  const [verdict, pictures] = [el("p.verdict"), el("div.pair")];
  let [steps, sides] = [[], []];
  const copies = stepper((index) => {
    const { pc, warp, wavefronts, sectors } = steps[index];
    const cost = ([actual, ideal], noun) => el(`b.${actual > ideal ? "bad" : "good"}`, counted(actual, noun));
    for (const side of sides) side.show(index);
    verdict.replaceChildren(`Warp ${warp} reads `, cost(sectors, "sector"), " and writes in ", cost(wavefronts, "wavefront"), ". ",
      el("code", `${placeOf(profile.lineAt(pc))}  ${profile.codeAt(pc)}`));
    return `Copy ${index + 1} of ${steps.length}`;
  });
  const choose = (index) => {
    steps = all.filter((step) => step.lanes[0][1] === buffers[index]);
    const pieces = steps.flatMap(({ warp, bytes, lanes }, step) => lanes.map(([lane, buffer, row, byte, address]) =>
      ({ step, warp, bytes, lane, buffer, row, byte, address, column: Math.floor(byte / Math.max(bytes[0], 8)) })));
    sides = [
      copyPicture("The rows in global memory", pieces, ({ row, byte, bytes }) => [row, byte, bytes[0]], (row) => `row ${row}`, 0),
      copyPicture("Shared memory", pieces, ({ address, bytes }) => [address - address % bankRow, address % bankRow, bytes[1]], format.count, bankRow)];
    pictures.replaceChildren(
      el("div", el("h3", `From ${buffers[index]}`), el("p.note", "Its rows in global memory. A colour marks a column."), sides[0].picture),
      el("div", el("h3", "To shared memory"), el("p.note", `A row spans the ${profile.gpu.banks} banks once.`), sides[1].picture));
    copies.reset(steps.length, 0);
  };
  choose(0);
  return card("", "", buffers.length > 1 && el("div.controls", choices(buffers.map((name) => `Buffer ${name}`), choose)), copies.controls, verdict, pictures);
}
