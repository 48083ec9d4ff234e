// The simulator, in a worker that can be stopped. Requests and answers are those of sim/lab/answer.hpp.
"use strict";

/** The worker's own code. It follows Emscripten's, which defines createSimulator(). */
function serveRequests() {
  let ready = null;
  const start = async ({ module, files }) => {
    const wasm = await self.createSimulator({
      instantiateWasm: (imports, done) => WebAssembly.instantiate(module, imports).then((instance) => done(instance, module)),
    });
    wasm.FS.mkdirTree("/hgemmsim/validate/corpus");
    for (const [name, text] of Object.entries(files)) {
      wasm.FS.mkdirTree(`/hgemmsim/${name.slice(0, name.lastIndexOf("/"))}`);
      wasm.FS.writeFile(`/hgemmsim/${name}`, text);
    }
    return wasm;
  };
  self.onmessage = async ({ data: message }) => {
    if (message.module) {
      ready = start(message);
      return;
    }
    try {
      const wasm = await ready;
      const request = wasm.stringToNewUTF8(message);
      self.postMessage(wasm.UTF8ToString(wasm._answer(request) >>> 0));
      wasm._free(request);
    } catch (failure) {
      self.postMessage({ crash: String(failure?.message ?? failure) });
    }
  };
}

class Simulator {
  /** The functions that resolve the requests in flight, the oldest first. */
  waiting = [];

  /** `files` are the built-in kernels, listings and GPUs, by their paths. */
  constructor(module, files) {
    this.setup = { module, files };
    // A worker from a Blob also starts when the page was opened from a folder.
    this.script = URL.createObjectURL(new Blob([packedSimulator.script, `;(${serveRequests})()`], { type: "text/javascript" }));
    this.start();
  }

  start() {
    this.worker = new Worker(this.script);
    this.worker.onmessage = ({ data: message }) => {
      if (message.crash) this.restart({ error: `The simulator gave up, perhaps for lack of memory: ${message.crash}` });
      else this.waiting.shift()(JSON.parse(message));
    };
    this.worker.postMessage(this.setup);
  }

  /** Gives this answer to every request in flight. */
  restart(answer) {
    this.worker.onmessage = null;
    this.worker.terminate();
    for (const resolve of this.waiting.splice(0)) resolve(answer);
    this.start();
  }

  stop() {
    if (this.waiting.length > 0) this.restart({ error: "Stopped.", stopped: true });
  }

  ask(request) {
    this.worker.postMessage(JSON.stringify(request));
    return new Promise((resolve) => this.waiting.push(resolve));
  }
}

/** The compiler of `hgemmsim lab`, whose address has a key if there is one. */
class Compiler {
  results = new Map();

  constructor() {
    const address = new URL(location);
    if (address.searchParams.has("key")) {
      sessionStorage.setItem("key", address.searchParams.get("key"));
      address.searchParams.delete("key");
      history.replaceState(null, "", address);
    }
    this.key = ["127.0.0.1", "localhost"].includes(location.hostname) ? sessionStorage.getItem("key") : null;
  }

  /** Answers {compiled} or {error}. */
  async compile(experiment) {
    if (!this.key) return { error: "Edited CUDA runs only on the page that 'hgemmsim lab' serves, with nvcc installed." };
    const body = JSON.stringify(experiment);
    this.request = new AbortController();
    try {
      const answer = this.results.get(body) ??
        await (await fetch("compile", { method: "POST", headers: { "X-Lab-Key": this.key, "Content-Type": "application/json" }, body, signal: this.request.signal })).json();
      if (answer.compiled) this.results.set(body, answer);
      return answer;
    } catch (failure) {
      return failure.name === "AbortError" ? { error: "Stopped.", stopped: true }
        : { error: "The lab's server did not answer. It may have been stopped, or the source may be over its limit of 2 MiB." };
    }
  }

  stop() {
    this.request?.abort();
  }
}
