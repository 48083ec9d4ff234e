# Tensor cores, TFLOP/s: 130
# half2 arithmetic, TFLOP/s: 16.2
# Shared memory, GB/s: 4,055
# Crossbar reads, GB/s: 3,802
# L2 slices, GB/s: 8,730
# DRAM, GB/s: 3,352
# Tensor FLOP for each DRAM byte: 38.7
version: 1
name: "h100"
description: "NVIDIA H100 SXM5 80GB HBM3"

isa:
  target: sm_90a
  features: [mma_m16n8k8, mma_m16n8k16, ldmatrix, cp_async, stmatrix, mbarrier, tma, wgmma, clusters]
  scheduled_for: h100

clocks:
  sm: 1980 MHz
  pinned: false
  tensor_drop: 0.088
  tensor_hold: 900 cycles
  switch_drop: 0.21
  switch_time: 1000 cycles
  load_drop: 0.16
  load_time: 10000 cycles
  l2: 1705 MHz
  dram: 2619 MHz

launch:
  overhead: 3850 cycles
  back_to_back_overhead: 1980 cycles
  block_latency: 330 cycles
  block_interval: 0.57 cycles
  warp_interval: 3 cycles

sm:
  count: 16
  gpcs: 8
  spare_count: 8
  sub_cores: 4
  max_warps: 64
  max_blocks: 32
  max_block_threads: 1024
  registers: 65536
  register_allocation: 256
  register_banks: 2
  register_read_window: 2 cycles
  reuse_cache: true
  memory_takes_banks: true
  scheduler: greedy_oldest_block
  two_level_active_warps: 4
  divergence: independent
  branch_latency: 5 cycles
  barrier_latency: 11 cycles
  barrier_interval: 2 cycles

pipes:
  alu.interval: 2 cycles
  alu.latency: 4 cycles
  alu.port: 0
  fp32.interval: 1 cycles
  fp32.latency: 4 cycles
  fp32.port: 1
  imad.interval: 2 cycles
  imad.latency: 4 cycles
  imad.port: 2
  fp16.interval: 2 cycles
  fp16.latency: 5 cycles
  fp16.port: 2
  fp16_mma.interval: 2 cycles
  fp16_mma.latency: 8 cycles
  fp16_mma.port: 3
  fp64.interval: 2 cycles
  fp64.latency: 8 cycles
  fp64.port: 4
  sfu.interval: 8 cycles
  sfu.latency: 17 cycles
  sfu.port: 5
  uniform.interval: 2 cycles
  uniform.latency: 6 cycles
  uniform.port: 6
  branch.interval: 1 cycles
  branch.latency: 5 cycles
  branch.port: 7
  special.interval: 2 cycles
  special.latency: 24 cycles
  special.port: 8
  constant.interval: 2 cycles
  constant.latency: 28 cycles
  constant.port: 9
  cross_pipe_latency: 1 cycles
  predicate_latency: 9 cycles

tensor:
  units: 1
  m: 8
  n: 4
  k: 16
  operand_bytes_per_cycle: 128 B/cycle
  pipeline_depth: 18 cycles
  port: 3
  products_per_sum: 16
  fraction_bits: 25 bits
  f16_exponent_floor: -21

lsu:
  interval: 4 cycles
  sub_core_queue: 9
  sm_queue: 20
  operand_bytes_per_cycle: 128 B/cycle
  release_latency: 6 cycles
  fence_round_trips: 2
  wavefront_interval: 2 cycles

fetch:
  cache_size: 32 KiB
  miss_latency: 400 cycles
  miss_interval: 17 cycles
  gpc_miss_interval: 1.55 cycles
  prefetch_lines: 24
  constant_size: 2 KiB
  constant_miss_latency: 80 cycles

shared:
  banks: 32
  latency: 17 cycles
  carve_outs: [0 B, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB, 132 KiB, 164 KiB, 196 KiB, 228 KiB]
  max_block_size: 227 KiB
  reserved_block_size: 1 KiB
  allocation: 128 B

l1:
  size: 256 KiB
  ways: 16
  latency: 25 cycles
  tags_per_cycle: 4
  hit_queue: 32
  max_miss_sectors: 4096
  max_store_sectors: 1024

crossbar:
  latency: 70 cycles
  latency_spread: 50 cycles
  merged_reads: 4
  sm_queue: 64 cycles
  sm_read_bytes_per_cycle: 120 B/cycle
  sm_write_bytes_per_cycle: 32 B/cycle
  gpc_read_bytes_per_cycle: 620 B/L2 cycle
  gpc_write_bytes_per_cycle: 345 B/L2 cycle

l2:
  size: 50 MiB
  partitions: 2
  slices: 80
  ways: 16
  latency: 68 L2 cycles
  slice_bytes_per_cycle: 64 B/L2 cycle
  link_latency: 85 L2 cycles
  link_bytes_per_cycle: 1280 B/L2 cycle

dram:
  size: 80 GiB
  channels: 80
  bus_width: 5120 bits
  banks: 64
  row_size: 1 KiB
  interleave: 512 B
  burst_size: 64 B
  queue: 64
  latency: 330 DRAM cycles
  activate: 40 DRAM cycles
  precharge: 40 DRAM cycles
  turnaround: 16 DRAM cycles
  refresh_interval: 10210 DRAM cycles
  refresh_time: 680 DRAM cycles
  refresh_group: 8
  refresh_quiet: 160 DRAM cycles

host:
  to_device_rate: 37.5 GB/s
  from_device_rate: 31 GB/s
  duplex_rate: 44.5 GB/s
  pageable_rate: 7 GB/s
  copy_latency: 2500 ns
  event_time: 1250 ns
  call_time: 4500 ns
  wake_latency: 4 us

mbarrier:
  poll_interval: 242 cycles
  time_limit: 7750 cycles

tma:
  latency: 25 cycles
  interval: 32 cycles
  lines_per_cycle: 0.7

wgmma:
  latency: 32 cycles
  queue: 16

cluster:
  max_blocks: 16
  latency: 170 cycles

energy:
  idle_power: 135.5 W
  instruction: 62.02 pJ
  register_access: 139.1 pJ
  tensor_multiply_add: 0.9246 pJ
  wavefront: 173.5 pJ
  l2_sector: 2584 pJ
  dram_byte: 67.01 pJ
