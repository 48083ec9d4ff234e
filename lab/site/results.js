// The results of one run, or of two side by side: their figures, and a view of each.
"use strict";

const absent = (text) => card("", text);

/** Inputs for the block and the warp that a view follows. */
function warpFields(place, results) {
  return el("div.fields", ["block", "warp"].map((name) => field(name === "block" ? "Block" : "Warp",
    el("input", { type: "number", min: 0, value: place[name], "data-focus": name,
      onchange: (event) => event.target.validity.valid && results.refocus({ [name]: +event.target.value, operation: undefined }, name) }))));
}

const isLaunch = (run) => Boolean(run.answer.report);
const canFollow = (run) => run.kind === "kernel" && (isLaunch(run) || run.answer.is_fault);
/** Puts the accesses of one line first. */
const withLineFirst = ({ samples, gpu }, line) =>
  ({ gpu, samples: [...samples].sort((a, b) => Boolean(b.place?.endsWith(`:${line}`)) - Boolean(a.place?.endsWith(`:${line}`))) });

/** `has(run)` says whether the view applies. `draw(run, focus, results)` gives elements, or a promise of them. */
const kViews = new Map(Object.entries({
  findings: { title: "Findings", has: isLaunch, draw: ({ profile }, _, results) => [
    profile.printed && card("Printed by the kernel", "", el("pre", profile.printed.slice(0, 20000))),
    findingsView(profile, (pc) => results.choose("source", { line: profile.lineAt(pc).line }))] },
  source: { title: "Source", has: isLaunch, draw({ profile }, { line }) {
    const source = new SourceView(profile);
    onRedraw(source.listing, () => source.showLine(line));
    return source.element;
  } },
  banks: { title: "Banks", has: (run) => run.answer.samples?.some((sample) => sample.shared),
    draw: ({ answer }, { line }) => banksView(withLineFirst(answer, line)) },
  sectors: { title: "Sectors", has: (run) => run.answer.samples?.some((sample) => !sample.shared),
    draw: ({ answer }, { line }) => sectorsView(withLineFirst(answer, line)) },
  copy: { title: "Tile copy", has: (run) => run.answer.tile_copy?.length > 0, draw: ({ profile }) => tileCopyView(profile) },
  divergence: { title: "Divergence", has: canFollow, async draw(run, focus, results) {
    const { block = run.answer.first_divergent_warp?.block ?? 0, warp = run.answer.first_divergent_warp?.warp ?? 0 } = focus;
    const answer = await run.ask({ ask: "paths", block, warp });
    return [warpFields({ block, warp }, results), answer.error ? absent(answer.error) : pathsView(answer.paths, run.lineText) ?? absent("This warp runs no instruction.")];
  } },
  tensor: { title: "Tensor core", async draw(run, focus, results) {
    const { block = 0, warp = 0, operation } = focus;
    const answer = await run.ask({ ask: "matrices", block, warp, operation });
    return [warpFields({ block, warp }, results),
      answer.error ? absent(answer.error) : matricesView(answer, focus, (index) => results.refocus({ operation: index }, "operation"))];
  }, has: (run) => canFollow(run) && (run.answer.report?.counters.tensor_multiply_adds > 0 || run.answer.samples?.some(({ name }) => name === "matrix load")) },
  schedulers: { title: "Schedulers", has: isLaunch, draw: ({ profile }, focus) => schedulersView(profile, focus) },
  timeline: { title: "Timeline", has: isLaunch, draw: ({ profile }, focus) => timelineView(profile, focus) },
  occupancy: { title: "Occupancy", has: (run) => run.answer.occupancy, draw: ({ answer }) => card("", "", el("pre", { tabindex: 0 }, answer.occupancy)) },
  roofline: { title: "Roofline", has: isLaunch, draw: ({ profile }) => boundsView(profile) },
  streams: { title: "Streams", has: (run) => run.answer.schedule, draw: ({ answer }, _, { runs }) =>
    streamsView(answer.schedule, Math.max(...runs.map((run) => run.answer.schedule?.time_us ?? 0))) },
}));

const figureText = (value) => (Number.isInteger(value) ? format.count(value) : Math.abs(value) < 0.001 ? value.toExponential(2) : format.number(value));

/** What sets an experiment apart from another. */
function differences(one, other) {
  const own = (values = {}, others = {}) => Object.keys({ ...values, ...others }).filter((name) => values[name] !== others[name])
    .map((name) => (Object.hasOwn(values, name) ? `${name}=${values[name]}` : `default ${name}`));
  const plain = ["gpu", "isa", "warm"].filter((key) => (one[key] ?? false) !== (other[key] ?? false) && one[key]).map((key) => (key === "warm" ? key : one[key]));
  const edits = ["cuda", "code", "launch"].filter((key) => one[key] !== other[key] && one[key]).map((key) => `edited ${key}`);
  return [one.input, ...plain, ...(one.input === other.input ? own(one.params, other.params) : []), ...own(one.set, other.set), ...edits].join(", ");
}

function comparisonCard([a, b]) {
  const rows = (b.answer.figures ?? []).map(({ name, label, value }) => [label, a.answer.figures?.find((figure) => figure.name === name)?.value, value])
    .filter(([, before, after], index) => before !== undefined && (before !== after || index === 0));
  return rows.length > 0 && card("", "", el("div.scroll", el("table.comparison",
    el("thead", el("tr", el("th", "What differs"), ["A", "B", "B over A"].map((title) => el("th.number", title)))),
    el("tbody", rows.map(([label, before, after]) => el("tr", el("td", label), el("td.number", figureText(before)), el("td.number", figureText(after)),
      el("td.number", before ? `${format.number(after / before)}×` : "–")))))));
}

class Results {
  runs = [];
  summary = el("div");
  tabs = el("div.controls", { role: "group", "aria-label": "Views" });
  sides = el("div.sides");
  element = el("div.results", this.summary, this.tabs, this.sides);

  /** `onChange()` is called when the view or the focus in `state` has changed. */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** A run has: experiment, kind, answer, profile, ask(request) and lineText(file, number). */
  show(runs, state) {
    Object.assign(this, { runs, state });
    const names = [...kViews.keys()].filter((name) => runs.some(kViews.get(name).has));
    if (!names.includes(state.view) && names.length > 0) state.view = state.view === "banks" && names.includes("sectors") ? "sectors" : names[0];
    this.summary.replaceChildren(...[runs.length > 1 ? comparisonCard(runs) : runs.length > 0 && isLaunch(runs[0]) && headlineTiles(runs[0].answer)].filter(Boolean));
    this.tabs.replaceChildren(...names.map((name) => el("button", kViews.get(name).title, { type: "button", "data-view": name, onclick: () => this.choose(name) })));
    return this.draw();
  }

  choose(view, focus) {
    this.state.view = view;
    return this.refocus(focus);
  }

  /** `control` names the control that has the keyboard's focus, and must get it back. */
  async refocus(focus, control) {
    for (const one of [this.state.focus, this.state.baselineFocus ?? {}]) Object.assign(one, focus);
    this.onChange();
    await this.draw();
    this.sides.querySelector(`[data-focus="${control}"]`)?.focus();
  }

  async draw() {
    const { runs, state } = this;
    const view = kViews.get(state.view);
    const turn = Symbol("drawing");
    this.turn = turn;
    this.sides.ariaBusy = true;
    for (const tab of this.tabs.children) tab.setAttribute("aria-pressed", tab.dataset.view === state.view);
    const sides = await Promise.all(runs.map(async (run, index) => el("div.side",
      runs.length > 1 && el("h3", `${"AB"[index]}: ${differences(run.experiment, runs[1 - index].experiment)}`),
      run.answer.error && el("pre.failure", run.answer.error), (run.answer.warnings ?? []).map((warning) => el("p.note.warn", warning)),
      view?.has(run) ? await view.draw(run, (index < runs.length - 1 && state.baselineFocus) || state.focus, this) : !run.answer.error && absent("This run has no such view."))));
    if (this.turn !== turn) return;
    this.sides.replaceChildren(...sides);
    this.sides.ariaBusy = false;
    redraw();
  }
}
