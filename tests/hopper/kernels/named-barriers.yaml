source: synchronisation.cu
kernel: named_barriers
grid: 1
block: 128
buffers:
  in: {type: u32, shape: 4096, init: random}
  out: {type: u32, shape: 256}
args: [in, out]
