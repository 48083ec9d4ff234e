source: narrow_products.cu
kernel: narrow_wgmma
params: {MODE: 1, LEADING: 2048, STRIDE: 1024}
grid: 1
block: 128
buffers:
  tiles: {type: e4m3, shape: 32 * 1024, init: random, seed: 1}
  initial: {type: f32, shape: 8 * 128, init: random, seed: 2}
  out: {type: u32, shape: [13, 8 * 128]}
args: [tiles, initial, [0, LEADING, STRIDE, MODE], [8192, LEADING, STRIDE, MODE], out]
