source: synchronisation.cu
kernel: mbarrier_drops
grid: 1
block: 1
buffers:
  out: {type: u32, shape: 5}
args: [out]
