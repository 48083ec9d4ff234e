source: products.cu
kernel: transposes
params: {MODE: 1, START: 0, LEADING: 2048, STRIDE: 1024, BASE: 0}
grid: 1
block: 128
buffers:
  tiles: {type: f16, shape: 20 * 1024, init: random, seed: 1}
  initial: {type: f32, shape: 100 * 128, init: random, seed: 2}
  out: {type: u32, shape: [128, 128]}
args:
  - [tiles, initial, [START, LEADING, STRIDE, BASE, MODE], [START + 4096, LEADING, STRIDE, BASE, MODE]]
  - out
