// The page of one launch: a section for each view.
"use strict";

{
  const profile = new Profile(data);
  const { report, gpu, paths } = profile;
  const isa = report.isa.toUpperCase();
  heading(report.workload,
    `${counted(product(report.launch.grid), "block")} of ${counted(product(report.launch.block), "thread")} on the ` +
    `${gpu.description || report.gpu}, from ${isa}${report.target ? ` for ${report.target}` : ""}, with ${report.caches} caches. ` +
    `This GPU is ${gpu.trust}. ${report.note ?? ""}`,
    [...Object.entries(report.params ?? {}).map(([name, value]) => `${name} = ${value}`), ...report.settings]);
  main.append(headlineTiles(profile));

  const source = new SourceView(profile);
  const lineText = (file, number) => profile.lines.find((line) => line.file === file && line.line === number)?.text;
  for (const [name, title, lead, view] of [
    ["Findings", "What to change", "The largest estimated gain comes first.", findingsView(profile, (pc) => source.reveal(pc))],
    ["Roofline", "How near the limits is it?",
      "A kernel can be no faster than its arithmetic, nor than any level of memory can feed it.", boundsView(profile)],
    ["Source", "Line by line", `Click a line to see its ${isa}. A stall is charged to the instruction that it holds up. ` +
      "Wavefronts (shared memory) and sectors (global memory) are actual / ideal.", source.element],
    ["Timeline", `Inside SM ${profile.timeline.sm}`, "What each warp does in each cycle, and the units that it keeps busy.",
      [timelineView(profile), schedulersView(profile)]],
    ["Banks", "Shared memory, bank by bank",
      "Each bank gives one 4-byte word a cycle. Lanes that want different words of one bank must take turns.", banksView(profile)],
    ["Coalescing", "Global memory, sector by sector",
      "Memory moves in sectors of 32 bytes, four to a line. These are the lines that one warp's access touches.", sectorsView(profile)],
    ["Tile copy", "From global to shared memory", "The copies of block 0, up to its first barrier.", tileCopyView(profile)],
    ["Divergence", "When lanes part", "A warp issues one instruction at a time, so it runs the sides of a branch in turn. " +
      `This is warp ${paths[0]?.warp} of block ${paths[0]?.block}, the first that splits.`, pathsView(paths, lineText)],
  ]) {
    if (view) section(name, title, lead, view);
  }
  source.showLine();
}
