version: 1
description: Triton's causal attention, with H heads of width 64 and L positions
source: ../../../validate/triton/attention.cubin
params: {H: 16, L: 1024}
requires:
  - L % 16 == 0  # Triton compiled it for such sizes.
grid: [(L + 63) / 64, H]
block: [128]
shared_bytes: 57344
buffers:
  Q: {type: f16, shape: [H, L, 64], init: random, seed: 1}
  K: {type: f16, shape: [H, L, 64], init: random, seed: 2}
  V: {type: f16, shape: [H, L, 64], init: random, seed: 3}
  O: {type: f16, shape: [H, L, 64]}
args: [Q, K, V, O, L, 0.125, 0, 0]
