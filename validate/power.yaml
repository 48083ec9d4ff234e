# The cases from which the energy coefficients were fitted. Each kernel stresses other units, and the
# shapes range from a nearly idle GPU to one that streams from DRAM.
version: 1
cases:
  - {workload: naive, shapes: [512x512x128]}
  - {workload: coalesced, shapes: [768x704x128]}
  - {workload: tiled, shapes: [768x704x128]}
  - {workload: unrolled, shapes: [768x704x256]}
  - {workload: register-tiled, shapes: [2048x2048x128]}
  - {workload: wmma, shapes: [1024x1024x1024]}
  - {workload: wmma-staged, shapes: [2048x2048x256]}
  - {workload: double-buffered, shapes: [1024x1024x1024, 128x16384x3072]}
  - {workload: mma-pipelined, shapes: [256x256x4096, 2048x2048x512]}
  - {workload: wgmma, shapes: [1024x1024x1024, 128x16384x3072]}
  - {workload: warp-specialised, shapes: [512x1024x2048, 2048x2048x1024]}
  - {workload: persistent, shapes: [2048x2048x1024, 6144x8192x64]}
