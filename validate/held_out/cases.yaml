# Cases for `hgemmsim validate --cases`. They test the model on kernels that it has not seen, so
# nothing in it may be fitted to them.
version: 1
cases:
  - {workload: simt-column-strips.yaml, shapes: [250x300x700, 1216x1024x56]}
  - {workload: simt-warp-tiles.yaml, shapes: [384x320x896, 1536x1280x64]}
  - {workload: simt-half2.yaml, shapes: [192x448x1536, 768x896x256, 1920x1536x32]}
  - {workload: skinny.yaml, shapes: [1x4096x4096, 4x11008x1024, 2x250x8192]}
  - {workload: wmma-one-warp.yaml, shapes: [160x352x2048, 960x1120x400, 2560x2048x64]}
  - {workload: wmma-large-tiles.yaml, shapes: [768x1152x1536, 3072x2560x160]}
  - {workload: wmma-three-stages.yaml, shapes: [320x640x3072, 1472x1280x640, 3072x2560x96]}
  - {workload: wmma-tall-fragments.yaml, shapes: [8192x32x2048, 5120x416x320]}
  - {workload: mma-register-prefetch.yaml, shapes: [448x576x2560, 2304x2560x160]}
  - {workload: mma-half-sums.yaml, shapes: [512x896x4096, 1792x2048x896, 4608x3072x128]}
  - {workload: mma-transposed.yaml, shapes: [384x768x6144, 2560x2240x320]}
  - {workload: wgmma-unpipelined.yaml, shapes: [200x1000x3000, 1536x1664x1024, 4096x3072x192]}
  - {workload: wgmma-cp-async.yaml, shapes: [640x1152x3072, 3072x2816x384]}
  - {workload: wgmma-three-consumers.yaml, shapes: [576x1024x6144, 2112x1536x1280, 4000x3000x328]}
