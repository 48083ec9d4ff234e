// Uses every control of a page once, and leaves in its title what it then finds.
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  for (const menu of all("select")) {
    for (const option of menu.options) {
      option.selected = true;
      menu.dispatchEvent(new Event("change"));
    }
    menu.selectedIndex = 0;
    menu.dispatchEvent(new Event("change"));
  }
  for (const slider of all("input")) {
    for (const value of [0, 1, slider.max]) {
      slider.value = value;
      slider.dispatchEvent(new Event("input"));
    }
  }
  for (const control of all("button, .quote, .ran, th")) control.click();
  const tips = all("canvas.tracks").map((canvas) => {
    const { left, top, width } = canvas.getBoundingClientRect();
    canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: left + width / 3, clientY: top + 2 * rem() }));
    return document.getElementById("tip").textContent;
  });
  const isBlank = (canvas) =>
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.every((byte) => byte === 0);
  document.title = JSON.stringify({
    drawn: document.body.dataset.drawn,
    sections: all("#contents a").map((link) => link.textContent),
    failures: all(".failure").map((failure) => failure.textContent),
    blank_charts: all("canvas").filter(isBlank).length,
    unset_values: /NaN|undefined|Infinity|\[object/.test(document.querySelector("main").innerHTML),
    too_wide: document.documentElement.scrollWidth > innerWidth,
    injected: all("img").length,
    tips,
  });
});
