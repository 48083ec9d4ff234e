# A teaching model of AMD's GCN compute unit (CU), with the counts of a Radeon RX Vega 64. It runs
# PTX, not AMD's instruction set, and has never been compared with a card. An SM stands for a CU, a
# sub-core for one of its four 16-lane SIMDs, a warp for a wavefront, and shared memory for the LDS.
# The keys that this file leaves out are the V100's.
version: 1
extends: v100
description: a teaching model of AMD GCN, with 64 compute units
trust: {level: derived, evidence: "a teaching model, which predicts no card's times"}

isa:
  features: []  # datasheet: it has no matrix unit
  scheduled_for: gcn  # assumed

clocks:
  sm: 1546 MHz  # datasheet
  l2: 1546 MHz  # assumed
  dram: 945 MHz  # datasheet

sm:
  count: 64  # datasheet
  gpcs: 4  # datasheet: shader engines
  warp_size: 64  # datasheet
  sub_cores: 4  # datasheet
  max_warps: 40  # datasheet: 10 for each SIMD
  max_blocks: 16  # published
  registers: 65536  # datasheet: 64 KiB for each SIMD
  register_allocation: 256  # datasheet: 4 registers of 64 lanes
  reuse_cache: false  # assumed
  divergence: stack  # datasheet: one PC and an execution mask for a wavefront

pipes:
  alu: {interval: 2, latency: 4, port: 0}  # datasheet: 16 lanes, so 4 cycles for a wavefront
  fp32: {interval: 2, latency: 4, port: 0}  # datasheet
  imad: {interval: 8, latency: 16, port: 0}  # published: a quarter of the rate
  fp16: {interval: 2, latency: 4, port: 0}  # datasheet
  fp16_mma: {interval: 2, latency: 4, port: 0}  # datasheet
  fp64: {interval: 32, latency: 64, port: 0}  # datasheet: a sixteenth of the rate
  sfu: {interval: 8, latency: 16, port: 0}  # published: a quarter of the rate
  uniform: {interval: 4, latency: 4, port: 1}  # datasheet: the scalar unit
  branch: {interval: 4, latency: 4, port: 2}  # assumed
  special: {interval: 2, latency: 4, port: 0}  # assumed
  constant: {interval: 4, latency: 32, port: 3}  # assumed
  cross_pipe_latency: 0  # assumed
  predicate_latency: 0  # assumed

tensor:
  units: 0  # datasheet

shared:
  banks: 32  # datasheet
  carve_outs: [64 KiB]  # datasheet: the LDS is an array of its own
  max_block_size: 64 KiB  # datasheet
  allocation: 512  # datasheet
  latency: 48  # assumed

cache:
  line_size: 64  # datasheet
  sector_size: 64  # datasheet

l1:
  size: 80 KiB  # datasheet: 16 KiB beside the LDS
  ways: 4  # datasheet
  latency: 100  # assumed
  write_policy: write_allocate  # datasheet: write-through with allocation

l2:
  size: 4 MiB  # datasheet
  slices: 16  # datasheet
  slice_bytes_per_cycle: 64  # datasheet

dram:
  size: 8 GiB  # datasheet
  channels: 16  # datasheet
  bus_width: 2048  # datasheet

peer:
  link: pcie  # datasheet
