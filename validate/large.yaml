# Launches that are too large to simulate in full, for `validate --fast`.
version: 1
cases:
  - {workload: coalesced, shapes: [4096x4096x4096]}
  - {workload: tiled, shapes: [4096x4096x4096]}
  - {workload: unrolled, shapes: [4096x4096x4096]}
  - {workload: register-tiled, shapes: [4096x4096x4096, 8192x8192x4096]}
  - {workload: wmma, shapes: [4096x4096x4096]}
  - {workload: wmma-staged, shapes: [8192x8192x8192]}
  - {workload: double-buffered, shapes: [8192x8192x8192]}
  - {workload: mma-pipelined, shapes: [8192x8192x8192, 16384x4096x14336]}
  - {workload: wgmma, shapes: [8192x8192x8192]}
  - {workload: warp-specialised, shapes: [8192x8192x8192]}
  - {workload: persistent, shapes: [8192x8192x8192, 16384x4096x14336]}
  - {workload: corpus/mma-4-stages, shapes: [8192x8192x8192]}
  - {workload: corpus/wgmma-256-4-stages, shapes: [8192x8192x8192]}
