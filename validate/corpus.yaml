# The 79 cases of measurements/h100-corpus.json and h200-corpus.json, for `--cases`. The values
# labelled `fitted` in configs/h100.yaml were set on them.
version: 1
cases:
  - {workload: corpus/naive.yaml, shapes: [100x200x300, 256x256x256, 512x512x512, 768x768x768]}
  - {workload: corpus/tiled-16.yaml, shapes: [100x200x300, 256x256x256, 512x512x512, 768x768x768]}
  - {workload: corpus/tiled-32.yaml, shapes: [100x200x300, 256x256x256, 512x512x512, 768x768x768]}
  - {workload: corpus/naive-uncoalesced.yaml, shapes: [256x256x256, 512x512x512]}
  - {workload: corpus/register-tiled.yaml, shapes: [512x512x512, 1024x1024x1024, 2048x2048x2048]}
  - {workload: corpus/wmma-direct.yaml, shapes: [256x256x256, 768x768x768, 3136x576x64, 2048x2048x2048]}
  - workload: corpus/wmma-staged.yaml
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 4096x4096x4096, 8192x256x8192]
  - workload: corpus/wmma-padded.yaml
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 4096x4096x4096, 8192x256x8192]
  - workload: corpus/mma-unswizzled.yaml
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 4096x4096x4096, 8192x256x8192]
  - workload: corpus/mma-2-stages.yaml
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 4096x4096x4096, 8192x256x8192]
  - workload: corpus/mma-4-stages.yaml
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 4096x4096x4096, 8192x256x8192]
  - workload: corpus/wgmma-128-2-stages.yaml
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 4096x4096x4096, 8192x256x8192]
  - workload: corpus/wgmma-128-5-stages.yaml
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 4096x4096x4096, 8192x256x8192]
  - workload: corpus/wgmma-256-4-stages.yaml
    shapes: [256x256x256, 768x768x768, 512x3072x1024, 2048x2048x2048, 4096x4096x4096, 8192x256x8192]
  - {workload: corpus/transpose.yaml, params: {N: 1024}}
  - {workload: corpus/transpose.yaml, params: {N: 4096}}
  - {workload: corpus/transpose-padded.yaml, params: {N: 1024}}
  - {workload: corpus/transpose-padded.yaml, params: {N: 4096}}
  - {workload: corpus/sum-sequential.yaml, params: {N: 262144}}
  - {workload: corpus/sum-sequential.yaml, params: {N: 4194304}}
  - {workload: corpus/sum-interleaved.yaml, params: {N: 262144}}
  - {workload: corpus/sum-interleaved.yaml, params: {N: 4194304}}
  - {workload: corpus/sparse-rows.yaml, params: {N: 65536}}
  - {workload: corpus/sparse-rows.yaml, params: {N: 1048576}}
