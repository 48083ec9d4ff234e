// A student's predictions and answers to challenges, which this browser keeps, and their submission.
"use strict";

class Answers {
  saved = { student: "", predictions: {}, attempts: {}, solved: {} };
  /** False if the browser keeps nothing for this page. */
  persists = true;
  /** Called after an attempt has been recorded. */
  onRecord = () => {};

  constructor() {
    this.change(() => {});
  }

  /** Reads first, since another tab may have written. */
  change(edit) {
    try {
      Object.assign(this.saved, JSON.parse(localStorage.getItem("hgemmsim answers")));
      edit(this.saved);
      localStorage.setItem("hgemmsim answers", JSON.stringify(this.saved));
    } catch {
      edit(this.saved);
      this.persists = false;
    }
  }

  prediction = (name) => this.saved.predictions[name] ?? "";
  predict = (name, text) => this.change(({ predictions }) => Object.assign(predictions, { [name]: text }));

  /** A failed attempt never replaces a solution. */
  record(challenge, experiment, passed) {
    this.change(({ attempts, solved }) => {
      if (solved[challenge] && !passed) return;
      attempts[challenge] = experiment;
      solved[challenge] = passed;
    });
    this.onRecord();
  }

  /** The state with the student's last attempt, if it is a challenge at its start. */
  resumed(state, catalogue) {
    this.change(() => {});
    const attempt = this.saved.attempts[state.challenge];
    const isStart = attempt && JSON.stringify(state.experiment) === JSON.stringify(catalogue.challenges[state.challenge].start);
    return isStart ? { ...state, experiment: structuredClone(attempt) } : state;
  }

  /** The file that `hgemmsim grade` reads. */
  download() {
    const { student, attempts } = this.saved;
    const text = JSON.stringify({ format: "hgemmsim submission", format_version: 1, student, attempts }, null, 2);
    el("a", { href: URL.createObjectURL(new Blob([text], { type: "application/json" })), download: `${student || "answers"}.json` }).click();
  }
}

function answersPage({ catalogue, answers }, open) {
  answers.change(() => {});
  const { saved } = answers;
  const row = ([name, { title, start }]) => el("tr", el("td", title),
    el(`td.${saved.solved[name] ? "good" : ""}`, saved.solved[name] ? "Solved" : saved.attempts[name] ? "Not solved yet" : "–"),
    el("td", el("button", "Open", { type: "button", "aria-label": `Open: ${title}`, onclick: () =>
      open({ experiment: structuredClone(start), baseline: null, challenge: name, view: "findings", focus: {} }) })));
  const rows = el("tbody");
  answers.onRecord = () => rows.replaceChildren(...Object.entries(catalogue.challenges).map(row));
  answers.onRecord();
  return el("article", el("h1", "My answers"),
    el("p", answers.persists ? "This browser keeps your answers to the challenges." : "This browser keeps nothing, so save your answers before you leave.",
      " To hand them in, save them as a file."),
    el("div.controls",
      el("label", "Your name ", el("input", { value: saved.student, autocomplete: "name",
        oninput: (event) => answers.change(() => Object.assign(saved, { student: event.target.value })) })),
      el("button.primary", "Save my answers", { type: "button", onclick: () => answers.download() })),
    el("div.scroll", el("table", el("thead", el("tr", el("th", "Challenge"), el("th", "State"), el("td"))), rows)));
}
