// Compressed text: the files that the site carries, and the state in a link.
"use strict";

/** The bytes of base64 text in this compression format. Throws if there are more than `limit`. */
async function unpack(base64, compression, limit = Infinity) {
  const packed = await fetch(`data:;base64,${base64}`);
  let size = 0;
  const counter = new TransformStream({ transform(chunk, stream) {
    size += chunk.length;
    if (size > limit) throw new Error(`it holds over ${format.bytes(limit)}`);
    stream.enqueue(chunk);
  } });
  return new Response(packed.body.pipeThrough(new DecompressionStream(compression)).pipeThrough(counter)).arrayBuffer();
}

const unpackJson = async (...how) => JSON.parse(new TextDecoder().decode(await unpack(...how)));

async function stateToText(state) {
  const stream = new Blob([JSON.stringify({ version: 1, ...state })]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** A link may come from anyone. Only the simulator reads its experiments, and the rest is checked here. */
async function stateFromText(text) {
  const state = await unpackJson(text.replaceAll("-", "+").replaceAll("_", "/"), "deflate", 4 << 20);
  if (state.version !== 1) throw new Error("it is of another version");
  const experiment = ({ compiled: _, ...rest }) => rest;
  const numbers = (focus) => Object.fromEntries(Object.entries(focus ?? {}).filter(([, value]) => Number.isSafeInteger(value) && value >= 0));
  return {
    experiment: experiment(state.experiment),
    baseline: state.baseline ? experiment(state.baseline) : null,
    challenge: typeof state.challenge === "string" ? state.challenge : null,
    view: String(state.view),
    focus: numbers(state.focus),
    baselineFocus: state.baselineFocus ? numbers(state.baselineFocus) : null,
  };
}
