// Turns a command line of the manual into the state of the workbench that does the same.
"use strict";

const kCommandViews = new Map([["run", "findings"], ["profile", "findings"], ["banks", "banks"], ["diverge", "divergence"],
  ["timeline", "timeline"], ["occupancy", "occupancy"], ["tensor", "tensor"], ["streams", "streams"], ["challenge", "findings"]]);

/** Returns false for an option that the workbench does not have. `next()` takes the option's value. */
function applyOption(name, next, state) {
  const { experiment, focus } = state;
  const assign = (values, text) => {
    values[text.slice(0, text.indexOf("="))] = text.slice(text.indexOf("=") + 1);
  };
  const flags = {
    warm: { warm: true }, "as-written": { isa: "as-written" }, "timing-only": { checks: "none" }, "check-races": { checks: "races" },
  };
  if (Object.hasOwn(flags, name)) Object.assign(experiment, flags[name]);
  else if (name === "param") assign(experiment.params, next());
  else if (name === "set") assign(experiment.set, next());
  else if (name === "gpu" || name === "isa") experiment[name] = next();
  else if (name === "max-warp-instructions") experiment.limit = +next();
  else if (name === "mnk") {
    const [M, N = M, K = M] = next().split(",");
    Object.assign(experiment.params, { M, N, K });
  } else if (["line", "from", "cycles", "block", "warp", "operation", "row", "column"].includes(name)) {
    focus[name] = +next();
    if (name === "line" && state.view === "findings") state.view = "source";
  } else if (["address", "bytes", "lanes", "ldmatrix", "swizzle", "block-threads", "registers", "shared"].includes(name)) {
    experiment.params[name] = next();
  } else if (name === "global") state.view = "sectors";
  else if (name === "html") {
    next();
    state.view = "roofline";
  } else if (name === "model" || name === "columns") next();  // The workbench shows both models, at any width.
  else return false;
  return true;
}

/** Null if the workbench cannot do what the command does. */
function stateOfCommand(line, catalogue) {
  const words = (line.replace(/\s+#.*/, "").match(/'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^'|'$/g, ""));
  const [program, command] = words.splice(0, 2);
  if (program !== "hgemmsim" || !kCommandViews.has(command)) return null;
  const input = words[0]?.startsWith("--") ? { banks: "access", occupancy: "occupancy" }[command] : words.shift();
  const challenge = command === "challenge" ? input : null;
  if (!Object.hasOwn(challenge ? catalogue.challenges : catalogue.inputs, input)) return null;
  const experiment = challenge ? structuredClone(catalogue.challenges[challenge].start)
    : { input, params: {}, set: {}, checks: command === "run" ? "values" : "none" };
  const state = { experiment, baseline: null, challenge, view: kCommandViews.get(command), focus: {} };
  while (words.length > 0) {
    const option = words.shift();
    if (!option.startsWith("--") || !applyOption(option.slice(2), () => words.shift(), state)) return null;
  }
  if (input === "access" && state.view === "sectors") experiment.params.global = "1";
  return state;
}
