// What the views of a launch share. Each view is a function of a Profile, so that the page of one
// launch and the lab draw the same ones.
"use strict";

/** The JSON of views_json(), with indexes into it. */
class Profile {
  constructor(json) {
    Object.assign(this, json);
    this.instructions = new Map((this.lines ?? []).flatMap((line) => line.instructions.map((one) => [one.pc, { ...one, line }])));
  }

  lineAt = (pc) => this.instructions.get(pc)?.line;
  codeAt = (pc) => this.instructions.get(pc)?.code ?? `instruction ${pc}`;

  /** The parts of a meter for stall cycles by reason, on a scale where `whole` fills it. */
  stallParts(stalls, whole) {
    const total = sum(Object.values(stalls));
    return this.stall_key.reasons.filter(({ name }) => stalls[name] > 0).sort((a, b) => a.group - b.group).map((reason) => [
      stalls[reason.name] / whole, groupColour(reason.group),
      `${reason.name}, ${format.percent(stalls[reason.name] / total)}\nThe warp waits for ${reason.waits_for}.`]);
  }

  stallKey = () => key(this.stall_key.groups.map((name, group) => [name, groupColour(group)]));
}

const range = (count) => [...Array(count).keys()];
const placeOf = (line) => (line?.line > 0 ? `${line.file}:${line.line}` : "");
const groupColour = (group) => `var(--group-${group})`;
const cyclesOf = (tally) => sum(Object.values(tally.stalls ?? {}));
const shortCount = (count) =>
  (count < 1e4 ? format.count(count) : format.scaled(count, 1000, ["", "k", "M", "G", "T"]).replace(" ", ""));
const product = (extents) => extents.reduce((total, extent) => total * extent, 1);
const counted = (count, noun) => `${format.count(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A bar of parts, each [share, CSS colour, tip]. */
const meter = (parts, kind = "") => el(`div.meter.${kind}`, parts.map(([share, fill, text]) =>
  el("span", { style: `width: ${100 * share}%; background: ${fill}` }, text && tipped(text))));

/** A colour for a number, far from those of the numbers near it. */
const hue = (index, alpha = 1) => `hsl(${(index * 137.5 + 215) % 360} 62% 56% / ${alpha})`;

const key = (entries) => el("div.key", entries.map(([label, fill]) =>
  el("span", el("i", { style: `background: ${fill}` }), label)));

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
    slider.ariaValueText = caption.textContent;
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
    timer = setInterval(() => (slider.value === slider.max || !slider.isConnected ? pause() : go(+slider.value + 1)), 450);
  } });
  const move = (label, name, by) =>
    el("button", label, { "aria-label": name, onclick: () => go(+slider.value + by) });
  return {
    controls: el("div.controls", move("←", "Back", -1), play, move("→", "Next", 1), slider, caption),
    go,
    step: () => +slider.value,
    reset(count, step) {
      pause();
      slider.max = count - 1;
      go(step);
    },
  };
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
