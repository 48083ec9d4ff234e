version: 1
description: Compiled by Triton 3.6.0
source: device-descriptors.cubin
grid: [8, 6]
block: [256]
shared_bytes: 98328
buffers:
  A: {type: bf16, shape: [1000, 528], init: random, seed: 1}
  B: {type: bf16, shape: [752, 528], init: random, seed: 2}
  C: {type: bf16, shape: [1000, 752]}
  scratch: {type: u8, shape: [6, 8, 384], holds_addresses: true}
args: [A, B, C, 1000, 752, 528, scratch, 0]
