source: synchronisation.cu
kernel: mbarrier_ring
grid: 1
block: 96
buffers:
  in: {type: u32, shape: 4096, init: random}
  out: {type: u32, shape: 96}
args: [in, out]
