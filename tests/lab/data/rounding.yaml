version: 1
description: Directed rounding of random bits
source: rounding.ptx
grid: [64]
block: [256]
buffers:
  input: {type: u32, shape: [64, 256, 6], init: random, seed: 1}
  singles: {type: f32, shape: [64, 256, 18]}
  doubles: {type: f64, shape: [64, 256, 18]}
args: [input, singles, doubles]
