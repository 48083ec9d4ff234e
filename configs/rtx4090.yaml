# Ada has Ampere's SM with 8-bit floats, and a much larger L2. Published values are the L40's, which has
# the same chip. Nothing here was measured on this GPU by this project.
version: 1
extends: rtx3090
description: NVIDIA GeForce RTX 4090 24GB
trust: {level: compared, evidence: "10% mean error on 7 HGEMMs, 5% at a fitted clock"}

isa:
  target: sm_89  # datasheet
  features: [mma_m16n8k8, mma_m16n8k16, ldmatrix, cp_async, mbarrier, mma_fp8]  # datasheet

clocks:
  sm: 2520 MHz  # datasheet
  l2: 2000 MHz  # published: an L40 reads its 48 slices at 5,700 GB/s
  dram: 10501 MHz  # datasheet

launch:
  clock: 2520 MHz  # assumed: the overheads have as many SM cycles as on the GPU that this extends

sm:
  count: 128  # datasheet
  gpcs: 11  # datasheet
  max_blocks: 24  # datasheet

tensor:
  rates: {fp8: 2}  # datasheet
  fp8_fraction_bits: 13  # published

l1:
  latency: 23  # published

crossbar:
  latency: 80  # published: with l2.latency, the round trip

l2:
  size: 72 MiB  # datasheet
  slices: 36  # assumed: 2 MiB each
  slice_bytes_per_cycle: 64  # assumed
  latency: 54  # published

dram:
  latency: 1150  # published
