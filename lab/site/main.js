// Starts the lab, and shows what its address names: #page=NAME&at=HEADING&state=STATE.
"use strict";

class Lab {
  reading = el("div.reading");
  /** For each page of the manual that was left, its element and how far it was scrolled. */
  visited = new Map();
  back = el("button.back", "↑ Back to the text", { type: "button", onclick: () => this.opener?.focus() });

  constructor(parts) {
    Object.assign(this, parts);
    this.bench = new Workbench(this, () => this.saveState());
    this.bench.element.prepend(this.back);
    main.replaceChildren(this.reading, this.bench.element);
    history.scrollRestoration = "manual";
    addEventListener("hashchange", () => this.route());
  }

  /** Puts the state into the address. Browsers limit how often that may be done. */
  saveState() {
    this.saving ??= new Promise((resolve) => setTimeout(async () => {
      this.saving = null;
      const state = await stateToText(this.bench.state);
      if (!this.bench.element.hidden) history.replaceState(null, "", `${pageLink(this.page)}&state=${state}`);
      resolve();
    }, 350));
    return this.saving;
  }

  showBench(shown) {
    this.bench.element.hidden = !shown;
    main.className = !shown ? "text-only" : this.reading.hidden ? "bench-only" : "both";
  }

  /** Runs a state for a button of the text. */
  async open(state) {
    this.opener = document.activeElement;
    this.showBench(true);
    this.opener.scrollIntoView({ block: "nearest" });
    this.bench.element.focus();
    this.bench.element.scrollIntoView({ block: "start" });
    this.bench.element.scrollTop = 0;
    await this.bench.open(this.answers.resumed(state, this.catalogue));
    if (!state.challenge && state === this.bench.state) this.bench.results.element.scrollIntoView({ block: "start" });
  }

  async route() {
    const address = new URLSearchParams(location.hash.slice(1));
    const page = address.get("page") ?? "docs/lessons/README.md";
    const open = (state) => this.open(state);
    const isNew = page !== this.page;
    if (isNew && this.texts.has(this.page)) this.visited.set(this.page, { article: this.reading.firstChild, top: this.reading.scrollTop || scrollY });
    this.page = page;
    this.reading.hidden = page === "workbench";
    const { article, top = 0 } = this.visited.get(page) ?? {};
    if (isNew) {
      this.reading.replaceChildren(article ?? (page === "answers" ? answersPage(this, open)
        : this.texts.has(page) ? manualPage(page, this, open) : el("article", el("h1", "There is no such page"))));
      document.title = `${this.reading.hidden ? "Workbench" : this.reading.querySelector("h1").textContent} · hgemmsim lab`;
    }
    for (const failure of document.querySelectorAll("main > .failure")) failure.remove();
    this.showBench(this.reading.hidden || address.has("state") || (!isNew && !this.bench.element.hidden));
    // Either the text or the whole window scrolls, depending on the layout.
    if (isNew) for (const pane of [this.reading, window]) pane.scrollTo({ top, behavior: "instant" });
    [...this.reading.querySelectorAll("[id]")].find(({ id }) => id === address.get("at"))?.scrollIntoView();
    if (address.has("state")) {
      try {
        await this.bench.open(await stateFromText(address.get("state")));
      } catch (failure) {
        main.prepend(el("div.failure", `This link cannot be opened, perhaps because it was cut short: ${failure.message}`));
        await this.bench.open(firstState());
      }
    } else if (this.reading.hidden) {
      await this.bench.open(this.bench.state ?? firstState());
    } else if (isNew) {
      this.bench.stop();
    }
  }
}

/** Resolves once the first page is shown. */
const labReady = (async () => {
  main.replaceChildren(el("p.lead", "Loading the simulator…"));
  const [module, content] = await Promise.all([
    unpack(packedSimulator.wasm, "gzip").then(WebAssembly.compile), unpackJson(packedContent, "gzip")]);
  const simulator = new Simulator(module, content.data);
  const catalogue = await simulator.ask({ ask: "catalogue" });
  if (catalogue.error) throw new Error(catalogue.error);
  const texts = new Map(Object.entries({ ...content.data, ...content.manual }));
  const lab = new Lab({ simulator, catalogue, texts, compiler: new Compiler(), answers: new Answers() });
  await lab.route();
  return lab;
})();
labReady.catch((failure) => main.replaceChildren(el("div.failure",
  `The lab could not start: ${failure.message}. It needs Chrome, Edge, Firefox or Safari of 2024 or later.`)));
addEventListener("unhandledrejection", ({ reason }) => main.prepend(el("div.failure", `This page failed: ${reason?.message}`)));
// The tests wait for this.
main.ready = labReady;
