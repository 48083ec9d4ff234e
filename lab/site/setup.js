// The workbench's form: the input, its parameters, the GPU and its keys, and how to run.
"use strict";

const field = (label, control) => el("label.field", el("span", label), control);

/** A list of [value, label], which also offers the present value. */
function picker(options, value, choose) {
  const all = options.some(([one]) => one === value) ? options : [[value, value], ...options];
  return el("select", { onchange: (event) => choose(event.target.value) },
    all.map(([one, label]) => el("option", label, { value: one, selected: one === value ? "" : undefined })));
}

function inputPicker(catalogue, value, choose) {
  const groupOf = (name, kind) => ({ trace: "Traces", schedule: "Streams and graphs", access: "Calculators", occupancy: "Calculators" })[kind] ??
    (name.startsWith("lessons/") ? "Lesson kernels" : "Matrix products");
  const groups = new Map();
  for (const [name, kind] of Object.entries(catalogue.inputs)) groups.set(groupOf(name, kind), [...groups.get(groupOf(name, kind)) ?? [], name]);
  return el("select", { onchange: (event) => choose(event.target.value) }, [...groups].map(([label, names]) =>
    el("optgroup", { label }, names.map((name) => el("option", name.split("/").pop(), { value: name, selected: name === value ? "" : undefined })))));
}

/** The changed hardware keys, and a box that adds one. */
function hardwareFields({ set }, keys, mayChange, bench) {
  const names = Object.keys(keys).filter(mayChange);
  const add = (box) => {
    const name = box.value.trim();
    if (!names.includes(name)) {
      box.setCustomValidity(name && "There is no such key to change. Choose one from the list.");
      box.reportValidity();
      return;
    }
    set[name] ??= keys[name].value;
    bench.drawSetup(`key ${name}`);
  };
  const rows = Object.keys(set).map((name) => el("div.hardware",
    field(name, el("input", { value: set[name], "data-focus": `key ${name}`, disabled: mayChange(name) ? undefined : "",
      oninput: (event) => bench.edit(() => Object.assign(set, { [name]: event.target.value })) })),
    mayChange(name) && el("button", "Remove", { type: "button", "aria-label": `Remove ${name}`, onclick() {
      bench.edit(() => delete set[name]);
      bench.drawSetup("keys");
    } }),
    Object.hasOwn(keys, name) && el("p.note", `${keys[name].meaning} The GPU has ${keys[name].value}.`)));
  const adder = names.length > 0 && field("Change the hardware", [
    el("input", { list: "hardware-keys", placeholder: `such as ${names.includes("shared.banks") ? "shared.banks" : names[0]}`,
      "data-focus": "keys", size: 24, onchange: ({ target }) => add(target), oninput: ({ target }) => target.setCustomValidity("") }),
    el("datalist", { id: "hardware-keys" }, names.map((name) => el("option", { value: name }, keys[name].meaning.slice(0, 70))))]);
  return { adder, rows };
}

function setupFields(bench) {
  const { catalogue, description, keys, state: { experiment } } = bench;
  const kind = catalogue.inputs[experiment.input];
  const rules = bench.challenge()?.may_change;
  const mayChange = (name) => !rules || rules.includes(name);
  const change = (key) => (value) => bench.edit(() => Object.assign(experiment, { [key]: value }));
  const runsEditedPtx = kind === "kernel" && experiment.code !== undefined;
  const setLimit = ({ target }) => {
    const limit = Number(target.value.replace(/[,\s_]/g, ""));
    const isValid = Number.isSafeInteger(limit) && limit > 0;
    target.setCustomValidity(isValid ? "" : "Type a whole number, at least 1.");
    if (isValid) change("limit")(limit);
  };
  const params = description.params.filter(({ name }) => mayChange(name)).map(({ name, value, choices: values }) => {
    const set = (text) => bench.edit(() => {
      if (text === value && !rules) delete experiment.params[name];
      else experiment.params[name] = text;
    });
    const now = experiment.params[name] ?? value;
    // A compile-time parameter selects other code, so its texts are fetched again.
    const choose = (text) => {
      set(text);
      bench.describe();
    };
    const control = values ? picker(values.map((one) => [String(one), String(one)]), now, choose)
      : el("input", { value: now, size: Math.max(6, now.length), oninput: (event) => set(event.target.value) });
    control.dataset.focus = `param ${name}`;
    control.disabled = Boolean(values) && runsEditedPtx;
    return field(name, control);
  });
  const hardware = hardwareFields(experiment, keys, mayChange, bench);
  if (rules) return [el("div.fields", params, hardware.adder), hardware.rows];

  const input = inputPicker(catalogue, experiment.input, (name) => bench.chooseInput(name));
  const gpu = picker(catalogue.gpus.map((name) => [name, name]), experiment.gpu ?? "h100", (name) => {
    change("gpu")(name);
    bench.describe();
  });
  input.dataset.focus = "input";
  gpu.dataset.focus = "gpu";
  return [
    el("div.fields", field("Input", input), params), el("p.note", description.description),
    runsEditedPtx && el("p.note.warn", "Your edited PTX runs in place of the precompiled code. Undo its edits to choose a variant or SASS."),
    el("div.fields", field("GPU", gpu),
      kind === "kernel" && [
        field("Run as", picker([["sass", "SASS"], ["ptx", "PTX"], ["as-written", "PTX as written"]], experiment.isa ?? "sass", change("isa"))),
        field("Compute", picker([["none", "times only"], ["values", "values too"], ["races", "values and races"]], experiment.checks ?? "none", change("checks")))],
      ["kernel", "trace", "schedule"].includes(kind) &&
        field("Caches", picker([["", "cold"], ["1", "warm"]], experiment.warm ? "1" : "", (value) => change("warm")(Boolean(value)))),
      kind === "kernel" && field("Instructions a warp", el("input", { value: experiment.limit ?? 100000, size: 7, inputmode: "numeric",
        title: "A warp that issues more is taken to be in an endless loop", oninput: setLimit })),
      hardware.adder),
    hardware.rows];
}
