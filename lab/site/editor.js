// The workbench's texts: CUDA, PTX and the launch, or a trace or a schedule. Results show on their lines.
"use strict";

CodeMirror.defineSimpleMode("ptx", { start: [
  { regex: /\/\/.*|#.*/, token: "comment" }, { regex: /[$\w]+:(?!:)/, token: "def" }, { regex: /%[\w.]+/, token: "variable-2" },
  { regex: /\d[\w.]*/, token: "number" }, { regex: /[a-z.][\w.:]*/i, token: null },
] });

/** Each is [file name, line, tone, text]. */
function marksOf(answer) {
  const placed = (place, tone, text) => {
    const [, file, line] = /^(.*):(\d+)$/.exec(place ?? "") ?? [];
    return [file, +line, tone, text];
  };
  if (answer.error) {
    // nvcc writes "file(12)", and the simulator "file:12".
    return answer.error.split("\n").flatMap((text) =>
      [...text.matchAll(/([\w.-]+)(?::(\d+)|\((\d+)\))/g)].map(([, file, line, other]) => [file, +(line ?? other), "bad", text]));
  }
  const marks = (answer.hazards ?? []).flatMap(({ title, access, other }) => [
    placed(access.place, "bad", other ? `${title}. The other access is at ${other.place}.` : `${title}.`),
    placed(other?.place, "bad", `This access conflicts with the one at ${access.place}.`)]);
  // The instructions of a trace have no source line, but each has a place of its own.
  const tallies = (answer.lines ?? []).flatMap((line) => (line.line > 0 ? { ...line, place: placeOf(line) } : line.instructions));
  for (const { place, wavefronts, sectors, divergent_branches: splits } of tallies) {
    const excess = (cost, name, noun) => cost?.actual > cost?.ideal &&
      marks.push(placed(place, "warn", `${name}: ${counted(cost.actual, noun)}, where ${format.count(cost.ideal)} would do.`));
    excess(wavefronts, "Bank conflict", "wavefront");
    excess(sectors, "Uncoalesced", "sector");
    if (splits) marks.push(placed(place, "warn", `Warps split here ${counted(splits, "time")}.`));
  }
  return marks;
}

class Editor {
  /** For each key of an experiment that this input has a text for, {name, text, document}. */
  texts = new Map();
  widgets = [];
  tabs = el("span.chips");
  note = el("p.note");
  undo = el("button", "Undo my edits", { type: "button", onclick: () => this.shown.document.setValue(this.shown.text) });
  frame = el("div.editor");
  element = el("div.card", el("div.controls", this.tabs, this.undo), this.note, this.frame);

  /** `onEdit(key, text)` gets undefined once a text is the built-in one again. */
  constructor(onEdit, onRun) {
    // Tab moves the focus on, so that the keyboard is never trapped here.
    this.mirror = CodeMirror(this.frame, { lineNumbers: true, screenReaderLabel: "Code",
      extraKeys: { Tab: false, "Shift-Tab": false, "Ctrl-Enter": onRun, "Cmd-Enter": onRun } });
    this.mirror.on("change", () => {
      const text = this.mirror.getValue();
      this.undo.hidden = text === this.shown.text;
      onEdit(this.shown.key, this.undo.hidden ? undefined : text);
    });
    onRedraw(this.frame, () => this.mirror.refresh());
  }

  /** `lockOf(key)` says why a text cannot be edited, if it cannot. */
  load(description, experiment, lockOf) {
    const modes = { cu: "text/x-c++src", ptx: "ptx", trace: "ptx", yaml: "yaml" };
    const before = this.shown;
    this.lockOf = lockOf;
    this.texts = new Map(["cuda", "code", "launch"].filter((key) => description[key]).map((key) => {
      const { name, text } = description[key];
      const document = CodeMirror.Doc(experiment[key] ?? text, modes[name.split(".").pop()]);
      return [key, { key, name, text, document }];
    }));
    this.element.hidden = this.texts.size === 0;
    if (this.element.hidden) return;
    const all = [...this.texts.values()];
    this.buttons = choices(all.map(({ name }) => name), (index) => this.show(all[index]));
    this.tabs.replaceChildren(...this.buttons);
    this.select((all.find(({ key }) => experiment[key] !== undefined) ?? all.find(({ name }) => name === before?.name) ?? all[0]).key);
  }

  select(key) {
    this.buttons[[...this.texts.keys()].indexOf(key)]?.click();
  }

  show(text) {
    this.shown = text;
    if (this.mirror.getDoc() !== text.document) this.mirror.swapDoc(text.document);
    const lock = this.lockOf(text.key);
    this.mirror.setOption("readOnly", Boolean(lock));
    this.undo.hidden = text.document.getValue() === text.text;
    this.note.textContent = lock || (text.name.endsWith(".ptx")
      ? "Once you edit it, this PTX runs in place of the compiled code. Ctrl-Enter runs it." : "Edit it, and press Ctrl-Enter.");
  }

  /** Shows an answer's errors, hazards and conflicts on their lines, and scrolls to the first. */
  mark(answer) {
    for (const { document, handle, widget } of this.widgets.splice(0)) {
      widget.clear();
      document.removeLineClass(handle, "background");
    }
    const marks = marksOf(answer).slice(0, 200).map(([file, line, tone, message]) =>
      ({ text: [...this.texts.values()].find(({ name }) => name === file), line: line - 1, tone, message }))
      .filter(({ text, line }) => line >= 0 && line < text?.document.lineCount());
    for (const { text: { document }, line, tone, message } of marks) {
      this.widgets.push({ document, handle: document.addLineClass(line, "background", `marked-${tone}`),
        widget: document.addLineWidget(line, el(`div.mark.${tone}`, message)) });
    }
    // An error brings up its text, unless that would replace one that can be edited by one that cannot.
    const first = marks.find(({ tone, text }) => tone === "bad" && (!this.lockOf(text.key) || this.lockOf(this.shown.key))) ?? marks.find(({ text }) => text === this.shown);
    if (!first || (this.mirror.hasFocus() && first.tone !== "bad")) return;
    this.select(first.text.key);
    this.mirror.scrollTo(0, this.mirror.heightAtLine(Math.max(0, first.line - 3), "local"));
  }
}
