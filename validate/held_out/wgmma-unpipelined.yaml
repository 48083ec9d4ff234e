version: 1
description: wgmma by one warpgroup, with tensor copies and no pipeline
source: wgmma.cu
kernel: unpipelined
features: [mbarrier, tma, wgmma]
params: {M: 512, N: 512, K: 512}
requires:
  - N % 8 == 0
  - K % 8 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(N + 127) / 128, (M + 63) / 64]
block: [128]
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
tensor_maps:
  mapA: {buffer: A, box: [64, 64], swizzle: 128}
  mapB: {buffer: B, box: [64, 64], swizzle: 128}
args: [mapA, mapB, C, M, N, K]
gemm: C = A * B
