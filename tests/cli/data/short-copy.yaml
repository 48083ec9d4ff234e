source: short-copy.ptx
kernel: short_copy
params: {READERS: 256, BYTES: 16}
grid: [1]
block: [256]
buffers:
  in: {type: u32, shape: [2048], init: random}
args: [in, READERS, BYTES]
