# A GPU for the golden reports. It restates every value, so that tuning configs/ leaves them alone.
version: 1
extends: h100
description: Four SMs

isa:
  target: sm_90a
  features: [mma_m16n8k8, mma_m16n8k16, ldmatrix, cp_async]
  scheduled_for: h100

clocks:
  sm: 1980 MHz
  pinned: true
  tensor_drop: 0
  tensor_hold: 0
  switch_drop: 0
  switch_time: 0
  load_drop: 0
  load_time: 0
  l2: 1705 MHz
  dram: 2619 MHz

launch:
  overhead: 4000
  back_to_back_overhead: 2200
  block_latency: 330
  block_interval: 0.57
  warp_interval: 3

sm:
  count: 4
  gpcs: 2
  spare_count: 0
  sub_cores: 4
  max_warps: 64
  max_blocks: 32
  max_block_threads: 1024
  registers: 65536
  register_allocation: 256
  register_banks: 2
  register_read_window: 2
  reuse_cache: true
  memory_takes_banks: true
  scheduler: greedy_oldest
  two_level_active_warps: 4
  divergence: independent
  branch_latency: 5
  barrier_latency: 11
  barrier_interval: 2

pipes:
  alu: {interval: 2, latency: 4, port: 0}
  fp32: {interval: 1, latency: 4, port: 1}
  imad: {interval: 2, latency: 4, port: 2}
  fp16: {interval: 2, latency: 5, port: 2}
  fp16_mma: {interval: 2, latency: 8, port: 3}
  fp64: {interval: 2, latency: 8, port: 4}
  sfu: {interval: 8, latency: 17, port: 5}
  uniform: {interval: 2, latency: 6, port: 6}
  branch: {interval: 1, latency: 5, port: 7}
  special: {interval: 2, latency: 24, port: 8}
  constant: {interval: 2, latency: 28, port: 9}
  cross_pipe_latency: 1
  predicate_latency: 9

tensor:
  units: 1
  m: 8
  n: 4
  k: 16
  operand_bytes_per_cycle: 128
  pipeline_depth: 18
  port: 3
  products_per_sum: 16
  fraction_bits: 25
  f16_exponent_floor: -21

lsu:
  interval: 4
  sub_core_queue: 9
  sm_queue: 20
  operand_bytes_per_cycle: 128
  release_latency: 6
  fence_round_trips: 2
  wavefront_interval: 2

fetch:
  cache_size: 32 KiB
  miss_latency: 100
  miss_interval: 17
  gpc_miss_interval: 1.55
  prefetch_lines: 8
  constant_size: 2 KiB
  constant_miss_latency: 80

shared:
  banks: 32
  latency: 17
  carve_outs: [0, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB, 132 KiB, 164 KiB, 196 KiB, 228 KiB]
  max_block_size: 227 KiB
  reserved_block_size: 1 KiB
  allocation: 128

l1:
  size: 256 KiB
  ways: 16
  latency: 24
  tags_per_cycle: 4
  hit_queue: 32
  max_miss_sectors: 4096
  max_store_sectors: 1024

crossbar:
  latency: 57
  latency_spread: 50
  merged_reads: 4
  sm_queue: 64
  sm_read_bytes_per_cycle: 120
  sm_write_bytes_per_cycle: 32
  gpc_read_bytes_per_cycle: 620
  gpc_write_bytes_per_cycle: 370

l2:
  size: 50 MiB
  partitions: 2
  slices: 80
  ways: 16
  latency: 85
  slice_bytes_per_cycle: 64
  link_latency: 85
  link_bytes_per_cycle: 1280

dram:
  channels: 80
  bus_width: 5120
  banks: 64
  row_size: 1 KiB
  interleave: 512
  burst_size: 64
  queue: 64
  latency: 330
  activate: 40
  precharge: 40
  turnaround: 40
  refresh_interval: 10210
  refresh_time: 680
  refresh_group: 8
  refresh_quiet: 160

energy:
  idle_power: 10
  busy_cycle: 5
  instruction: 60
  register_access: 140
  tensor_multiply_add: 1
  wavefront: 170
  l2_sector: 2500
  dram_byte: 70
