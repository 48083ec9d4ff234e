version: 1
description: A producer and three consumer warpgroups on 192 x 128 tiles
source: wgmma.cu
kernel: three_consumers
features: [mbarrier, tma, wgmma]
params: {M: 512, N: 512, K: 512}
requires:
  - N % 8 == 0
  - K % 8 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(M + 191) / 192, (N + 127) / 128]
block: [512]
shared_bytes: 5 * 5 * 8192 + 1024  # Stages of panels, and barriers.
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
tensor_maps:
  mapA: {buffer: A, box: [192, 64], swizzle: 128}
  mapB: {buffer: B, box: [64, 64], swizzle: 128}
args: [mapA, mapB, C, M, N, K]
gemm: C = A * B
