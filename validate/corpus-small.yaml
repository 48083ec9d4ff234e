# The 52 cases of corpus.yaml with the fewest warp instructions: under 15 million each.
version: 1
cases:
  - {workload: corpus/naive, shapes: [100x200x300, 256x256x256]}
  - {workload: corpus/tiled-16, shapes: [100x200x300, 256x256x256]}
  - {workload: corpus/tiled-32, shapes: [100x200x300, 256x256x256, 512x512x512]}
  - {workload: corpus/naive-uncoalesced, shapes: [256x256x256]}
  - {workload: corpus/register-tiled, shapes: [512x512x512]}
  - {workload: corpus/wmma-direct, shapes: [256x256x256, 768x768x768, 3136x576x64]}
  - {workload: corpus/wmma-staged, shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048]}
  - {workload: corpus/wmma-padded, shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048]}
  - {workload: corpus/mma-unswizzled, shapes: [256x256x256, 768x768x768, 512x3072x1024]}
  - {workload: corpus/mma-2-stages, shapes: [256x256x256, 768x768x768, 512x3072x1024]}
  - {workload: corpus/mma-4-stages, shapes: [256x256x256, 768x768x768, 512x3072x1024]}
  - workload: corpus/wgmma-128-2-stages
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 8192x256x8192]
  - workload: corpus/wgmma-128-5-stages
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 8192x256x8192]
  - workload: corpus/wgmma-256-4-stages
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 8192x256x8192]
  - {workload: corpus/transpose, params: {N: 1024}}
  - {workload: corpus/transpose, params: {N: 4096}}
  - {workload: corpus/transpose-padded, params: {N: 1024}}
  - {workload: corpus/transpose-padded, params: {N: 4096}}
  - {workload: corpus/sum-sequential, params: {N: 262144}}
  - {workload: corpus/sum-sequential, params: {N: 4194304}}
  - {workload: corpus/sum-interleaved, params: {N: 262144}}
  - {workload: corpus/sparse-rows, params: {N: 65536}}
