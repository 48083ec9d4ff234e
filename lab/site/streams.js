// A schedule's launches and copies against time, with a row for the host and for each stream.
"use strict";

/** The axis runs to `end`, which two pictures may share. */
function streamsView({ tasks, time_us: total, queued_us: queued, graph }, end) {
  const fills = { kernel: "var(--series-2)", to_device: "var(--series-0)", from_device: "var(--series-4)", call: "var(--series-7)" };
  const streams = [...new Set(tasks.map((task) => task.stream))].sort((a, b) => a - b);
  const [gutter, width, height] = [64, 640, 24];
  const x = (time) => gutter + (width * time) / end;
  const bar = (row, from, until, kind, text) => svg("rect", tipped(`${text}\n${format.time(until - from)}, from ${format.time(from)}`),
    { x: x(from), y: (row + 1) * height + 2, width: Math.max(x(until) - x(from) - 0.6, 0.8), height: height - 4, rx: 2, fill: fills[kind] });
  const power = 10 ** Math.floor(Math.log10(end / 6));
  const tick = power * [1, 2, 5, 10].find((factor) => factor * power >= end / 6);
  const calls = graph ? [queued] : tasks.map((task) => task.queued_us);
  return card(`${format.time(total)} for ${counted(tasks.length, "step")}${graph ? " in one graph" : ""}`, `The host has made its last call after ${format.time(queued)}.`,
    el("div.scroll", svg("svg.wide", { viewBox: `0 0 ${gutter + width + 30} ${(streams.length + 2) * height}`, role: "img", "aria-label": "Each stream against time" },
      range(Math.floor(end / tick) + 1).map((i) => svg("text", { x: x(i * tick), y: 15, "font-size": 11, "text-anchor": "middle" }, format.time(i * tick))),
      ["host", ...streams.map((stream) => `stream ${stream}`)].map((name, row) => [
        svg("text", { y: (row + 1.65) * height, "font-size": 12 }, name),
        svg("rect", { x: gutter, y: (row + 1) * height + 2, width, height: height - 4, fill: "var(--sunken)" })]),
      calls.map((time, i) => bar(0, calls[i - 1] ?? 0, time, "call", "A call of the host")),
      tasks.map((task) => bar(1 + streams.indexOf(task.stream), task.start_us, task.end_us, task.kind, task.name)))),
    key([["the host's calls", fills.call], ["copy to the device", fills.to_device], ["kernel", fills.kernel], ["copy from the device", fills.from_device]]));
}
