source: synchronisation.cu
kernel: elect
grid: 1
block: 64
buffers:
  in: {type: u32, shape: 4096, init: random}
  out: {type: u32, shape: [8, 64]}
args: [in, out]
