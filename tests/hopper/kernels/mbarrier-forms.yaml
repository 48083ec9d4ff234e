source: synchronisation.cu
kernel: mbarrier_forms
grid: 1
block: 1
buffers:
  out: {type: u32, shape: 10}
args: [out]
