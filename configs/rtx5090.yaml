# GeForce Blackwell: mma.sync as in Ada, with Hopper's TMA and clusters. Nothing here was measured on this
# GPU by this project; an assumed value without a note is the H100's.
version: 1
extends: rtx4090
description: NVIDIA GeForce RTX 5090 32GB
trust: {level: compared, evidence: "9% and 18% on two sets, 4% at a fitted clock"}

isa:
  target: sm_120a  # datasheet
  features: [mma_m16n8k8, mma_m16n8k16, ldmatrix, cp_async, stmatrix, mbarrier, tma, clusters, mma_fp8, cluster_launch_control]  # datasheet

clocks:
  sm: 2407 MHz  # datasheet
  l2: 2407 MHz  # assumed: the SM's
  dram: 14001 MHz  # datasheet

launch:
  clock: 2407 MHz  # assumed: the overheads have as many SM cycles as on the GPU that this extends

sm:
  count: 170  # datasheet
  gpcs: 11  # datasheet
  barriers: 24  # datasheet: cuda_occupancy.h

tensor:
  products_per_sum: 16  # published
  fraction_bits: 25  # published
  fp8_fraction_bits: 25  # published
  f16_exponent_floor: -21  # assumed

mbarrier:
  latency: 13  # assumed
  arrive_latency: 15  # assumed

tma:
  map_latency: 45  # assumed
  latency: 15  # assumed
  interval: 13  # assumed
  lines_per_cycle: 1  # assumed
  bytes_per_cycle: 108  # assumed
  zero_bytes_per_cycle: 128  # assumed
  zero_sharers: 1.8  # assumed
  lines_per_step: 16  # assumed

cluster:
  max_blocks: 8  # datasheet
  latency: 170  # assumed
  bytes_per_cycle: 18  # assumed

l1:
  latency: 26  # published: less the 8 cycles by which that source reads above others

crossbar:
  latency: 110  # published: with l2.latency, the round trip
  gpc_read_bytes_per_cycle: 340  # assumed: the RTX 4090's for each SM

l2:
  size: 96 MiB  # datasheet
  slices: 48  # assumed: 2 MiB each
  latency: 68  # assumed

dram:
  size: 32 GiB  # datasheet
  channels: 64  # datasheet
  bus_width: 512  # datasheet
  latency: 2900  # published
  activate: 210  # assumed: 15 ns
  precharge: 210  # assumed: 15 ns
  activate_interval: 28  # assumed: 2 ns
  turnaround: 140  # assumed: 10 ns
  refresh_interval: 26600  # assumed: 1.9 µs
  refresh_time: 530  # assumed: the RTX 4090's share

host:
  to_device_rate: 37.5 GB/s  # assumed
  from_device_rate: 31 GB/s  # assumed
  duplex_rate: 44.5 GB/s  # assumed
