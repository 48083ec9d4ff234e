version: 1
description: Warp-specialised wgmma on 128x256 tiles, with four TMA stages
source: wgmma.cu
kernel: wgmma_specialised
flags: [-DBN=256, -DSTAGES=4]
features: [mbarrier, tma, wgmma]
params: {M: 512, N: 512, K: 512}
requires:
  - M % 128 == 0 && N % 256 == 0 && K % 64 == 0
  - M * K < 0x8000_0000 && K * N < 0x8000_0000 && M * N < 0x8000_0000  # Indices are 32-bit.
grid: [N / 256, M / 128]
block: [384]
shared_bytes: 4 * (128 + 256) * 128 + 1024
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: f16, shape: [N, K], init: random, seed: 2}
  C: {type: f16, shape: [M, N]}
tensor_maps:
  mapA: {buffer: A, box: [128, 64], swizzle: 128}
  mapB: {buffer: B, box: [256, 64], swizzle: 128}
args: [mapA, mapB, C, M, N, K]
gemm: C = A * B^T
