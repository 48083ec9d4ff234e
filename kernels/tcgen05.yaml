version: 1
description: One thread issues tcgen05.mma; the sums lie in tensor memory
source: tcgen05.cu
features: [mbarrier, tma, tcgen05]
params: {M: 512, N: 512, K: 512}
requires:
  - N % 8 == 0  # A tensor map's rows lie a multiple of 16 bytes apart.
  - K % 8 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [(N + 255) / 256, (M + 127) / 128]
block: [128]
shared_bytes: 4 * 6 * 8192 + 1024  # Stages of panels, and barriers.
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [K, N], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
tensor_maps:
  mapA: {buffer: A, box: [64, 64], swizzle: 128}
  mapB: {buffer: B, box: [64, 64], swizzle: 128}
args: [mapA, mapB, C, M, N, K]
gemm: C = A * B
