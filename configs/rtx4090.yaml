# Ada has Ampere's SM with 8-bit floats, and a much larger L2. Published values are the L40's, which has
# the same chip. Nothing here was measured on this GPU by this project.
version: 1
extends: rtx3090
description: NVIDIA GeForce RTX 4090 24GB
trust: {level: datasheet}

isa:
  target: sm_89  # datasheet
  features: [mma_m16n8k8, mma_m16n8k16, ldmatrix, cp_async, mbarrier, mma_fp8]  # datasheet

clocks:
  sm: 2520 MHz  # datasheet
  l2: 2520 MHz  # assumed: the SM's
  dram: 10501 MHz  # datasheet

sm:
  count: 128  # datasheet
  gpcs: 11  # datasheet
  max_blocks: 24  # datasheet

tensor:
  rates: {fp8: 2}  # datasheet
  fp8_fraction_bits: 13  # published

l1:
  latency: 27  # published

crossbar:
  latency: 80  # published: with l2.latency, the round trip
  gpc_read_bytes_per_cycle: 200  # published: an L40 reads L2 at 5,230 GB/s

l2:
  size: 72 MiB  # datasheet
  slices: 72  # assumed: 1 MiB each

dram:
  latency: 1150  # published
