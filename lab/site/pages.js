// The pages of the manual, from the Markdown in docs/. A lesson's commands get buttons that run them.
"use strict";

const pageLink = (page, anchor) => `#page=${page}${anchor ? `&at=${anchor}` : ""}`;
/** As GitHub names a heading. */
const anchorOf = (title) => title.toLowerCase().replace(/[^\w\s-]/g, "").trim().replace(/\s/g, "-");

/** Points links and pictures at the site's own copies. A link to a file that it lacks becomes text. */
function resolveLinks(article, page, texts) {
  const resolve = (target) => new URL(target, `file:///${page}`);
  for (const link of article.querySelectorAll("a[href]")) {
    const { protocol, pathname, hash } = resolve(link.getAttribute("href"));
    if (protocol !== "file:") continue;
    if (texts.has(pathname.slice(1))) link.href = pageLink(pathname.slice(1), hash.slice(1));
    else link.replaceWith(...link.childNodes);
  }
  for (const picture of article.querySelectorAll("img")) {
    picture.loading = "lazy";
    picture.src = resolve(picture.getAttribute("src")).pathname.slice(1);
  }
}

/** `open(state)` runs a state in the workbench. */
function addRunButtons(article, catalogue, open) {
  for (const code of article.querySelectorAll("pre > code.language-sh")) {
    const lines = code.textContent.trimEnd().split("\n");
    const states = lines.map((line) => stateOfCommand(line, catalogue));
    if (!states.some(Boolean)) continue;
    const button = (label, name, state) => el("button", label, { type: "button", "aria-label": name, onclick: () => open(structuredClone(state)) });
    code.parentNode.replaceWith(el("div.commands", lines.map((line, index) => {
      const [state, before] = [states[index], states[index - 1]];
      const text = line.replace(/\s+#.*/, "");
      return el("div.command", el("code", text), el("span.chips",
        state && button(state.challenge ? "Try it" : "Run", `Run ${text}`, state),
        state && !state.challenge && before?.view === state.view &&
          button("Compare", `Compare ${text} with the command above it`, { ...state, baseline: before.experiment, baselineFocus: before.focus })));
    })));
  }
}

/** The elements after a heading, up to the next heading. */
function sectionAfter(heading) {
  const parts = [];
  for (let part = heading.nextElementSibling; part && !/^H\d$/.test(part.tagName); part = part.nextElementSibling) parts.push(part);
  return parts;
}

/** Gives each prediction a box, and folds what it would give away. */
function askForPredictions(article, page, answers) {
  const headings = [...article.querySelectorAll("h2, h3")];
  for (const [index, heading] of headings.entries()) {
    const parts = sectionAfter(heading);
    if (heading.textContent === "Predict") {
      const name = `${page} ${index}`;
      parts.at(-1).after(el("textarea.prediction", answers.prediction(name),
        { rows: 2, placeholder: "Your prediction", "aria-label": "Your prediction", oninput: (event) => answers.predict(name, event.target.value) }));
    } else if (heading.textContent === "Look") {
      heading.after(el("details", el("summary", "Show what happens, once you have predicted it"), parts));
    }
  }
}

/** The manual is the site's own text. Nothing from a link or a student comes this way. */
function manualPage(page, { texts, catalogue, answers }, open) {
  if (!page.endsWith(".md")) return el("article", el("h1", page), el("pre", { tabindex: 0 }, el("code", highlighted(texts.get(page)))));
  const template = el("template");
  template.innerHTML = marked.parse(texts.get(page), { headerIds: false, mangle: false });
  const article = el("article");
  resolveLinks(template.content, page, texts);
  article.append(template.content);
  for (const heading of article.querySelectorAll("h1, h2, h3, h4")) heading.id = anchorOf(heading.textContent);
  for (const wide of article.querySelectorAll("table")) {
    const frame = el("div.scroll");
    wide.replaceWith(frame);
    frame.append(wide);
  }
  addRunButtons(article, catalogue, open);

  const lessons = [...texts.keys()].filter((name) => /^docs\/lessons\/\d/.test(name)).sort();
  const index = lessons.indexOf(page);
  if (index < 0) return article;
  askForPredictions(article, page, answers);
  const neighbour = (label, name) => el("a", { href: pageLink(name ?? "docs/lessons/README.md") }, name ? label : "All lessons");
  article.append(el("footer", neighbour("← Previous lesson", lessons[index - 1]), neighbour("Next lesson →", lessons[index + 1])));
  return article;
}
