version: 1
description: Persistent pairs of blocks share each tcgen05.mma
source: tcgen05-pairs.cu
features: [mbarrier, tma, clusters, tcgen05]
params: {M: 512, N: 512, K: 512}
requires:
  - N % 8 == 0  # A tensor map's rows lie a multiple of 16 bytes apart.
  - K % 8 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(SM_COUNT + 1) / 2 * 2]
cluster: [2]
block: [192]
shared_bytes: (6 * 4 + 4) * 8192 + 1024  # Stages of panels, panels of C, and barriers.
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
tensor_maps:
  mapA: {buffer: A, box: [64, 64], swizzle: 128}
  mapB: {buffer: B, box: [64, 64], swizzle: 128}
  mapC: {buffer: C, box: [64, 64], swizzle: 128}
args: [mapA, mapB, mapC, M, N, K]
gemm: C = A * B
