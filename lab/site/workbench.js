// The workbench: it edits a state, runs it, and shows the results. A state is
//   experiment   what to run, as sim/lab/experiment.hpp reads it
//   baseline     an experiment to compare it with, or null
//   challenge    the name of the challenge that it answers, or null
//   view, focus  the view that is shown, and numbers such as its warp or line
//   baselineFocus  the baseline's own such numbers, if it has any
"use strict";

const firstState = () => ({ experiment: { input: "lessons/transpose", params: { N: "512" }, checks: "races" }, baseline: null, challenge: null, view: "findings", focus: {} });

class Workbench {
  status = el("span.readout", { role: "status" });
  goals = el("div.card.goals", { hidden: "" });
  setup = el("div");
  /** The last experiment on each input that the student has left, edits included. */
  leftExperiments = new Map();
  editor = new Editor((key, text) => this.editText(key, text), () => this.run());
  results = new Results(() => this.onChange());
  runButton = el("button.primary", "Run", { type: "submit" });
  stopButton = el("button", "Stop", { type: "button", disabled: "", onclick: () => this.stop() });
  keepButton = el("button", { type: "button", onclick: () => this.toggleBaseline() });
  linkButton = el("button", "Copy a link", { type: "button", onclick: () => this.copyLink() });
  form = el("form.card", { onsubmit: (event) => {
    event.preventDefault();
    this.run();
  } }, this.setup, el("div.controls.actions", this.runButton, this.stopButton, this.keepButton, this.linkButton, this.status));
  element = el("section.workbench", { "aria-label": "Workbench", tabindex: -1 }, this.goals, this.form, this.editor.element, this.results.element);

  /** `onChange()` is called whenever the state has changed, and resolves once the link has it. */
  constructor({ simulator, compiler, catalogue, answers }, onChange) {
    Object.assign(this, { simulator, compiler, catalogue, answers, onChange });
  }

  challenge() {
    return Object.hasOwn(this.catalogue.challenges, this.state.challenge) ? this.catalogue.challenges[this.state.challenge] : null;
  }

  setStatus(status, text) {
    this.element.dataset.status = status;
    this.status.textContent = text;
    if (status !== "running" && document.activeElement === this.stopButton) this.runButton.focus();
    this.stopButton.disabled = status !== "running";
  }

  /** Shows a state, and runs it unless that would start a compiler. Throws if it is not a valid one. */
  async open(state) {
    this.stop();
    const turn = this.newTurn();
    this.setStatus("running", "Running…");
    for (const experiment of [state.experiment, state.baseline].filter(Boolean)) {
      const { error, stopped } = await this.simulator.ask({ ask: "keys", experiment });
      if (stopped || this.turn !== turn) return;
      if (error) throw new Error(error);
      experiment.params ??= {};
      experiment.set ??= {};
    }
    this.state = state;
    this.description = null;
    this.results.show([], state);
    this.drawGoals();
    await this.describe();
    if (this.turn !== turn) return;
    if (this.challenge()?.may_change.includes("code")) this.editor.select("code");
    if (state.experiment.cuda || state.baseline?.cuda) this.setStatus("waiting", "This has edited CUDA. Read it before you run it.");
    else await this.run({ isAnswer: false });
  }

  newTurn() {
    this.turn = Symbol("turn");
    return this.turn;
  }

  edit(change) {
    change();
    if (this.element.dataset.status !== "running") this.setStatus("changed", "Changed since the last run.");
    this.onChange();
  }

  editText(key, text) {
    const { experiment } = this.state;
    const wasEdited = experiment[key] !== undefined;
    this.edit(() => Object.assign(experiment, { [key]: text }));
    if (wasEdited !== (text !== undefined)) this.drawSetup();
  }

  async chooseInput(input) {
    const { experiment } = this.state;
    this.leftExperiments.set(experiment.input, experiment);
    // The built-in products are large by default, and a browser has one thread.
    const isProduct = this.catalogue.inputs[input] === "kernel" && !input.startsWith("lessons/");
    const chosen = this.leftExperiments.get(input) ?? { input, params: isProduct ? { M: "256", N: "256", K: "128" } : {} };
    await this.open({ ...this.state, experiment: { ...chosen, gpu: experiment.gpu, set: experiment.set }, focus: {} });
  }

  /** Why a text cannot be edited now, if it cannot. */
  lockOf(key) {
    const rules = this.challenge()?.may_change;
    const { code, cuda } = this.state.experiment;
    if (rules && !rules.includes(key)) return "This challenge does not let you edit it.";
    if (key === "code" && cuda !== undefined && code === undefined) return "This is the PTX of the unedited CUDA, and does not run. Undo your edits of the CUDA to edit it.";
    if (key === "cuda" && code !== undefined) return "Your edited PTX runs in place of this source. Undo those edits to use it again.";
    return key === "cuda" && !this.compiler.key && "Editing CUDA needs a compiler: open the address that 'hgemmsim lab' prints. You can edit the PTX here.";
  }

  /** Fetches the input's parameters and texts, and shows those that have changed. */
  async describe() {
    const { experiment } = this.state;
    const [description, keys] = await Promise.all(["describe", "keys"].map((ask) => this.simulator.ask({ ask, experiment })));
    if (description.error || keys.error || experiment !== this.state.experiment) return;
    const differs = (before, after) => JSON.stringify(before) !== JSON.stringify(after);
    const hasNewTexts = ["cuda", "code", "launch"].some((key) => differs(this.description?.[key], description[key]));
    const hasNewFields = differs([this.description?.params, this.keys], [description.params, keys]);
    if (hasNewTexts || !this.description) this.editor.load(description, experiment, (key) => this.lockOf(key));
    Object.assign(this, { description, keys });
    if (hasNewFields) this.drawSetup();
  }

  /** `control` names the control that gets the keyboard's focus. By default, the one that has it keeps it. */
  drawSetup(control = document.activeElement?.dataset.focus) {
    this.setup.replaceChildren(el("div", setupFields(this)));
    this.keepButton.textContent = this.state.baseline ? "Stop comparing" : "Keep to compare";
    [...this.setup.querySelectorAll("[data-focus]")].find((one) => one.dataset.focus === control)?.focus();
  }

  drawGoals(verdict, isKept) {
    const challenge = this.challenge();
    this.goals.hidden = !challenge;
    if (!challenge) return;
    const leave = () => this.open({ ...this.state, challenge: null });
    const item = ({ wanted, found, met }) => el("li", el(`b.${met ? "good" : "bad"}`, met ? "Met: " : "Not met: "), `${wanted}. Found: ${found}`);
    this.goals.replaceChildren(el("h2", `Challenge: ${challenge.title}`),
      el("p.note", `On ${challenge.start.input}, you may change: ${challenge.may_change.join(", ").replace("code", "the PTX")}.`),
      el("ul", verdict?.items ? verdict.items.map(item) : challenge.goals.map((goal) => el("li", goal))),
      el("div.controls", verdict?.passed && el("b.good", isKept ? "Solved, and kept under My answers." : "Solved. Press Run to keep it as your answer."),
        el("button", "Start again", { type: "button", onclick: () => this.open({ ...this.state, experiment: structuredClone(challenge.start) }) }),
        el("button", "Leave the challenge", { type: "button", onclick: leave })));
  }

  /** The run of an experiment, which is copied. */
  async simulate(chosen) {
    const experiment = structuredClone(chosen);
    const compiled = experiment.cuda && !experiment.code ? await this.compiler.compile(experiment) : {};
    const ask = (request) => this.simulator.ask({ ...request, experiment: { ...experiment, compiled: compiled.compiled } });
    const answer = compiled.error ? compiled : await ask({ ask: "run" });
    const texts = answer.stopped ? {} : await this.simulator.ask({ ask: "describe", experiment });
    const files = new Map(["cuda", "code"].filter((key) => texts[key]).map((key) => [texts[key].name, (experiment[key] ?? texts[key].text).split("\n")]));
    return { experiment, answer, ask, kind: this.catalogue.inputs[experiment.input], profile: new Profile(answer), lineText: (file, number) => files.get(file)?.[number - 1] };
  }

  /** Only a run that the student starts is an answer to a challenge: not one from a link or a lesson. */
  async run({ isAnswer = true } = {}) {
    this.stop();
    const [turn, began, { state }] = [this.newTurn(), performance.now(), this];
    this.setStatus("running", "Running…");
    this.onChange();
    const runs = [];
    for (const experiment of [state.baseline, state.experiment].filter(Boolean)) {
      const kept = experiment === state.baseline && this.results.runs.find((run) => !run.answer.error && JSON.stringify(run.experiment) === JSON.stringify(experiment));
      runs.push(kept || await this.simulate(experiment));
      if (this.turn !== turn) return;
    }
    const { experiment, answer } = runs.at(-1);
    if (this.challenge()) {
      const verdict = await this.simulator.ask({ ask: "check", challenge: state.challenge, experiment });
      if (this.turn !== turn) return;
      this.drawGoals(verdict, isAnswer);
      if (isAnswer) this.answers.record(state.challenge, experiment, Boolean(verdict.passed));
    }
    await this.describe();  // An edited launch or schedule has parameters of its own.
    if (this.turn !== turn) return;
    this.editor.mark(answer);
    await this.results.show(runs, state);
    if (this.turn !== turn) return;
    const solved = this.goals.hidden ? "" : this.goals.querySelector(".bad") ? " Not solved yet." : " Solved.";
    if (JSON.stringify(experiment) !== JSON.stringify(state.experiment)) this.setStatus("changed", "Changed since the last run.");
    else if (answer.error) this.setStatus("failed", answer.error.split("\n")[0].slice(0, 200));
    else this.setStatus("done", `Done in ${((performance.now() - began) / 1000).toFixed(1)} s.${solved}`);
  }

  stop() {
    this.newTurn();
    this.simulator.stop();
    this.compiler.stop();
    if (this.element.dataset.status === "running") this.setStatus("stopped", "Stopped.");
  }

  toggleBaseline() {
    const { state } = this;
    state.baseline = state.baseline ? null : structuredClone(state.experiment);
    state.baselineFocus = null;
    this.drawSetup();
    this.onChange();
    if (state.baseline) this.setStatus("changed", "Kept as A. Change something, and run it as B.");
    else this.results.show(this.results.runs.slice(-1), state);
  }

  async copyLink() {
    await this.onChange();
    try {
      await navigator.clipboard.writeText(location.href);
      this.status.textContent = "The link is on the clipboard.";
    } catch {
      this.status.textContent = "The link is in the address bar.";
    }
  }
}
