source: copies.cu
kernel: bulk
grid: 1
block: 64
buffers:
  pattern: {type: f16, shape: 4096, init: random, seed: 1}
  in: {type: f16, shape: [64, 64], init: random, seed: 2}
  out: {type: u32, shape: 2048}
  stored: {type: u8, shape: 4096}
args: [pattern, in, out, stored]
