// One SM's warps and units against cycles. It is drawn by hand: a chart of this many spans is too slow.
"use strict";

/** Rows of the picture, each with spans {from, until, pc} in order of their start. */
function timelineRows({ timeline, stall_key: { reasons } }) {
  const slots = new Map();
  for (const warp of timeline.warps) {
    const id = `${warp.sub_core} ${warp.slot}`;
    if (!slots.has(id)) slots.set(id, { label: `sub-core ${warp.sub_core}`, subCore: warp.sub_core, spans: [] });
    for (let i = 0, from = warp.from; i < warp.spans.length; from += warp.spans[i], i += 3) {
      slots.get(id).spans.push({ from, until: from + warp.spans[i], reason: reasons[warp.spans[i + 1]], pc: warp.spans[i + 2], warp });
    }
  }
  const units = timeline.units.map(({ name, overlaps, spans: flat }) => {
    const spans = [];
    for (let i = 0, from = 0; i < flat.length; i += 3) {
      from += flat[i];
      spans.push({ from, until: from + flat[i + 1], pc: flat[i + 2] });
    }
    return { label: name, isUnit: true, overlaps, spans };
  });
  return [...slots.values(), ...units];
}

class TimelineCanvas {
  from = 0;
  canvas = el("canvas.tracks", { role: "img", "aria-label": "Each warp and unit against cycles" });
  readout = el("span.readout");

  constructor(profile) {
    this.profile = profile;
    this.rows = timelineRows(profile);
    this.end = this.until = profile.timeline.until;
    const { canvas } = this;
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 100), this.cycleAt(event));
    });
    canvas.ondblclick = (event) => this.zoom(1 / 4, this.cycleAt(event));
    canvas.onpointerleave = (event) => tip(event);
    canvas.onpointerdown = (event) => {
      this.held = this.cycleAt(event);
    };
    canvas.onpointermove = (event) => {
      tip(event, event.buttons ? "" : this.describe(event));
      if (event.buttons && this.held !== undefined) this.show(this.from + this.held - this.cycleAt(event), this.until - this.from);
    };
  }

  cycleAt({ offsetX }) {
    return this.from + ((offsetX - this.left) / this.width) * (this.until - this.from);
  }

  zoom(factor, centre = (this.from + this.until) / 2) {
    const cycles = Math.max(16, factor * (this.until - this.from));
    this.show(centre - ((centre - this.from) * cycles) / (this.until - this.from), cycles);
  }

  show(from, cycles) {
    cycles = Math.min(cycles, this.end);
    this.from = Math.max(0, Math.min(from, this.end - cycles));
    this.until = this.from + cycles;
    if (this.canvas.isConnected) this.draw();
  }

  describe(event) {
    const cycle = this.cycleAt(event);
    const row = this.rows.find(({ top, height }) => event.offsetY >= top && event.offsetY < top + height + 1);
    const spans = row?.spans.filter(({ from, until }) => from <= cycle && cycle < until) ?? [];
    if (spans.length === 0 || event.offsetX < this.left) return "";
    const { from, until, pc, reason, warp } = spans[0];
    const line = this.profile.lineAt(pc);
    const state = reason?.name === "selected" ? "issues" : `waits for ${reason?.waits_for}`;
    return [
      warp ? `Warp ${warp.warp} of block ${warp.block} ${state}` : row.label + (row.overlaps ? `: ${spans.length} in flight, of which the oldest:` : ""),
      `${counted(until - from, "cycle")} from ${format.count(from)}`, `${placeOf(line)}  ${this.profile.codeAt(pc)}`,
    ].join("\n");
  }

  layOut() {
    const unit = rem();
    const warps = this.rows.filter((row) => !row.isUnit).length;
    const warpHeight = Math.round(Math.max(0.4 * unit, Math.min(1.5 * unit, (24 * unit) / warps)));
    let top = Math.round(1.8 * unit);
    this.rows.forEach((row, index) => {
      const before = this.rows[index - 1];
      row.isFirst = row.label !== before?.label;
      if (before && row.isFirst) top += Math.round((row.isUnit && before.isUnit ? 0.25 : 0.6) * unit);
      Object.assign(row, { top, height: row.isUnit ? Math.round((row.overlaps ? 2 : 1.1) * unit) : warpHeight });
      top += row.height + 1;
    });
    this.left = Math.round(7.5 * unit);
    this.width = Math.max(1, this.canvas.clientWidth - this.left);
    this.canvas.style.height = `${top}px`;
    this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
    this.canvas.height = top * devicePixelRatio;
  }

  /** For each column of pixels, the part of it that each of `kinds` covers. */
  coverage(spans, kinds, kindOf) {
    const cover = new Float32Array(this.width * kinds);
    const scale = this.width / (this.until - this.from);
    for (const span of spans) {
      if (span.until <= this.from) continue;
      if (span.from >= this.until) break;
      const end = Math.min(this.width, (span.until - this.from) * scale);
      for (let x = Math.max(0, (span.from - this.from) * scale); x < end; x = Math.floor(x) + 1) {
        cover[Math.floor(x) * kinds + kindOf(span)] += Math.min(end, Math.floor(x) + 1) - x;
      }
    }
    return cover;
  }

  /** A pixel takes the colour of what the warp mostly did. Issuing counts with the short waits around it. */
  drawWarp(context, { spans, top, height }, palette) {
    const { groups } = this.profile.stall_key;
    const cover = this.coverage(spans, groups.length, (span) => span.reason.group);
    const isCoarse = this.until - this.from > this.width;
    let [start, present] = [0, -1];
    for (let x = 0; x <= this.width; ++x) {
      const shares = cover.subarray(x * groups.length, (x + 1) * groups.length);
      if (isCoarse && shares[0] > 0) shares[0] += shares[1] + shares[2];
      const most = Math.max(0, ...shares);
      const group = most > 0 ? shares.indexOf(most) : -1;
      if (group === present) continue;
      if (present >= 0) {
        context.fillStyle = palette[present];
        context.fillRect(this.left + start, top, x - start, height);
      }
      [start, present] = [x, group];
    }
  }

  drawUnit(context, { spans, top, height, overlaps, label }, palette) {
    const cover = this.coverage(spans, 1, () => 0);
    const full = overlaps ? Math.max(1, ...cover) : 1;
    context.fillStyle = palette[overlaps ? 3 : label === "banks" ? 4 : 5];
    for (const [x, busy] of cover.entries()) context.fillRect(this.left + x, top + height, 1, (-height * busy) / full);
  }

  drawAxis(context) {
    const rough = ((this.until - this.from) * 6 * rem()) / this.width;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => factor * power >= rough));
    context.fillText("cycle", 0, 0.7 * rem());
    for (let cycle = Math.ceil(this.from / step) * step; cycle < this.until; cycle += step) {
      const x = this.left + Math.round(((cycle - this.from) / (this.until - this.from)) * this.width);
      context.fillRect(x, 0.2 * rem(), 1, 1.3 * rem());
      context.fillText(format.count(cycle), x + 5, 0.7 * rem());
    }
  }

  draw() {
    this.layOut();
    const context = this.canvas.getContext("2d");
    const palette = this.profile.stall_key.groups.map((_, group) => colour(`group-${group}`));
    const [ink, ground] = [colour("soft"), colour("sunken")];
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `${0.85 * rem()}px ${Chart.defaults.font.family}`;
    context.textBaseline = "middle";
    context.fillStyle = ink;
    this.drawAxis(context);
    for (const row of this.rows) {
      context.fillStyle = ink;
      if (row.isFirst) context.fillText(row.label, 0, row.top + 0.55 * rem());
      context.fillStyle = ground;
      context.fillRect(this.left, row.top, this.width, row.height);
      if (row.isUnit) this.drawUnit(context, row, palette);
      else this.drawWarp(context, row, palette);
    }
    this.readout.textContent = `Cycles ${format.count(this.from)} to ${format.count(this.until)}. ` +
      "Double-click, pinch or Ctrl-scroll to zoom, and drag to move.";
  }
}

function overviewConfig({ timeline, stall_key: { groups } }) {
  const { bins, bin_cycles: width, end } = timeline;
  const dataset = (label, group) => ({
    label, fill: group === 0 ? "origin" : "-1", backgroundColor: colour(`group-${group}`), borderWidth: 0, pointRadius: 0,
    data: bins.map((bin, index) => ({ x: index * width, y: bin[group] / Math.min(width, end - index * width) })),
  });
  return {
    type: "line",
    data: { datasets: groups.map(dataset) },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { type: "linear", max: end, ticks: { maxRotation: 0, includeBounds: false } },
        y: { stacked: true, min: 0, title: { display: true, text: "Warps" } },
      },
      plugins: { legend: { display: false }, tooltip: { filter: ({ raw }) => raw.y >= 0.05, callbacks: {
        label: ({ dataset: { label }, raw }) => `${label}: ${raw.y.toFixed(1)} warps`,
      } } },
    },
  };
}

/** It starts with `cycles` cycles from `from`. */
function timelineView(profile, { from = 0, cycles = Infinity } = {}) {
  const { timeline } = profile;
  const view = new TimelineCanvas(profile);
  const button = (label, onclick) => el("button", label, { type: "button", onclick });
  const move = (by) => view.show(view.from + by * (view.until - view.from), view.until - view.from);
  view.show(from, cycles);
  onRedraw(view.canvas, () => view.draw());
  return [
    el("div.card.timeline", el("h3", "Warp by warp"),
      el("p.note", timeline.until < timeline.end
        ? `The first ${format.count(timeline.until)} of ${format.count(timeline.end)} cycles. "hgemmsim timeline --from" shows any others.`
        : "Each thin row is a place for a warp. Point at one to see what it waits for."),
      el("div.controls", button("Zoom in", () => view.zoom(1 / 3)), button("Zoom out", () => view.zoom(3)),
        button("Earlier", () => move(-0.5)), button("Later", () => move(0.5)), button("All", () => view.show(0, timeline.until)), view.readout),
      view.canvas, profile.stallKey()),
    card("The whole launch", "The SM's warps by what they are doing, against cycles.", chart(11, () => overviewConfig(profile)), profile.stallKey()),
  ];
}
