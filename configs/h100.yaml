# Each value names its source; docs/configuration.md explains the labels and the keys.
version: 1
description: NVIDIA H100 SXM5 80GB HBM3

isa:
  target: sm_90a  # datasheet
  features: [mma_m16n8k8, mma_m16n8k16, ldmatrix, cp_async, stmatrix, mbarrier, tma, wgmma, clusters]  # datasheet
  scheduled_for: h100  # datasheet

clocks:
  sm: 1980 MHz  # datasheet
  pinned: false  # measured
  tensor_drop: 0.088  # measured
  tensor_hold: 900  # measured
  switch_drop: 0.21  # measured
  switch_time: 1000  # measured
  load_drop: 0.16  # fitted
  load_exponent: 2  # fitted
  load_time: 10000  # fitted
  l2: 1705 MHz  # measured
  dram: 2619 MHz  # datasheet

launch:
  overhead: 3920  # measured
  back_to_back_overhead: 1980  # measured
  block_latency: 330  # measured
  block_interval: 0.57  # measured
  warp_interval: 3  # measured

sm:
  count: 132  # datasheet
  gpcs: 8  # datasheet
  spare_count: 8  # measured
  spare_cluster_blocks: 2  # measured
  sub_cores: 4  # datasheet
  max_warps: 64  # datasheet
  max_blocks: 32  # datasheet
  max_block_threads: 1024  # datasheet
  barriers: 64  # datasheet: cuda_occupancy.h
  registers: 65536  # datasheet
  register_allocation: 256  # datasheet
  register_banks: 2  # published
  register_read_window: 2  # measured
  reuse_cache: true  # published
  memory_takes_banks: true  # fitted
  wide_multiply_hold: 3  # measured
  scheduler: greedy_oldest_block  # fitted: warps of a block measure as fair
  two_level_active_warps: 4  # assumed
  two_level_turn: 4096  # assumed
  divergence: independent  # datasheet
  branch_latency: 5  # measured
  barrier_latency: 11  # measured
  barrier_interval: 2  # measured
  stall_lookback: 7  # assumed
  barrier_defers: true  # measured
  uniform_write_latency: 11  # measured

pipes:
  alu: {interval: 2, latency: 4, port: 0}  # measured
  fp32: {interval: 1, latency: 4, port: 1}  # measured
  imad: {interval: 2, latency: 4, port: 2}  # measured
  fp16: {interval: 2, latency: 5, port: 2}  # measured
  fp16_mma: {interval: 2, latency: 8, port: 3}  # measured
  fp64: {interval: 2, latency: 8, port: 4}  # measured
  sfu: {interval: 8, latency: 17, port: 5}  # measured
  uniform: {interval: 2, latency: 6, port: 6}  # assumed
  branch: {interval: 1, latency: 5, port: 7}  # assumed
  special: {interval: 2, latency: 24, port: 8}  # assumed
  constant: {interval: 2, latency: 28, port: 9}  # published
  cross_pipe_latency: 1  # measured
  predicate_latency: 9  # measured

tensor:
  units: 1  # datasheet
  m: 8  # datasheet: m x n x k is 512; the split is assumed
  n: 4  # datasheet
  k: 16  # datasheet
  rates: {bf16: 1, tf32: 0.5, f64: 0.0625, fp8: 2, int8: 2, sparse: 2}  # datasheet
  rates.int4: 4  # assumed
  operand_bytes_per_cycle: 128  # measured
  pipeline_depth: 18  # measured
  port: 3  # measured
  products_per_sum: 16  # measured
  fraction_bits: 25  # measured
  f16_exponent_floor: -21  # measured

lsu:
  interval: 4  # measured
  sub_core_queue: 9  # measured
  sm_queue: 20  # measured
  operand_bytes_per_cycle: 128  # fitted
  release_latency: 6  # published
  fence_round_trips: 2  # fitted
  wavefront_interval: 2  # measured

mbarrier:
  poll_interval: 150  # measured
  latency: 13  # measured
  time_limit: 7750  # measured

tma:
  map_latency: 100  # fitted
  latency: 15  # measured
  interval: 32  # assumed: at most 44
  lines_per_cycle: 0.84  # measured
  lines_per_step: 16  # assumed

wgmma:
  latency: 32  # measured
  queue: 16  # measured: two warps issue 8 each without a stall

cluster:
  max_blocks: 16  # datasheet
  latency: 170  # measured

fetch:
  cache_size: 32 KiB  # measured: between 16 and 64 KiB
  miss_latency: 63  # measured
  miss_interval: 17  # measured
  gpc_miss_interval: 1.15  # measured
  prefetch_lines: 4  # measured
  cold_latency: 330  # measured
  constant_size: 2 KiB  # published
  constant_miss_latency: 80  # measured

shared:
  banks: 32  # datasheet
  latency: 17  # measured
  carve_outs: [0, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB, 132 KiB, 164 KiB, 196 KiB, 228 KiB]  # datasheet
  max_block_size: 227 KiB  # datasheet
  reserved_block_size: 1 KiB  # datasheet
  allocation: 128  # datasheet

l1:
  size: 256 KiB  # datasheet
  ways: 16  # assumed
  latency: 25  # measured
  tags_per_cycle: 4  # measured
  hashed_tags: true  # assumed: the hash itself is a guess
  hit_queue: 32  # fitted
  max_miss_sectors: 4096  # measured: at least 2,700
  max_store_sectors: 1024  # assumed
  store_buffer: 8  # fitted: a lone warp's stores merge over 16 lines
  store_hold: 32  # assumed: at least 26

crossbar:
  latency: 70  # measured
  latency_spread: 50  # measured
  merged_reads: 4  # measured
  merge_entries: 2048  # assumed
  sm_queue: 64  # assumed
  sm_read_bytes_per_cycle: 120  # measured
  sm_write_bytes_per_cycle: 32  # measured
  byte_mask_flits: 1  # fitted
  gpc_read_bytes_per_cycle: 620  # measured
  gpc_write_bytes_per_cycle: 345  # measured

l2:
  size: 50 MiB  # datasheet
  partitions: 2  # datasheet
  slices: 80  # published
  ways: 16  # assumed
  latency: 68  # measured
  slice_bytes_per_cycle: 64  # published
  link_latency: 85  # measured
  link_bytes_per_cycle: 640  # measured
  link_request_size: 16  # fitted
  home_write_flits: 0  # fitted

dram:
  size: 80 GiB  # datasheet
  channels: 80  # datasheet
  bus_width: 5120  # datasheet
  banks: 64  # assumed
  row_size: 1 KiB  # assumed
  interleave: 512  # measured
  burst_size: 64  # measured
  queue: 64  # assumed
  latency: 350  # measured
  activate: 40  # assumed
  precharge: 40  # assumed
  activate_interval: 5.75  # measured
  turnaround: 16  # measured
  refresh_interval: 10210  # assumed: 3.9 µs
  refresh_time: 680  # measured: 260 ns
  refresh_group: 8  # measured
  refresh_quiet: 160  # fitted

host:
  to_device_rate: 37.5 GB/s  # measured: these three with 32 MiB over PCIe 5.0; hosts differ
  from_device_rate: 31 GB/s  # measured
  duplex_rate: 44.5 GB/s  # measured
  pageable_rate: 7 GB/s  # measured: from 4.4 to 8.7
  copy_latency: 2500 ns  # measured
  event_time: 1250 ns  # measured
  call_time: 4500 ns  # measured
  wake_latency: 4000 ns  # measured

# From `hgemmsim energy --fit`; docs/energy.md gives the error.
energy:
  idle_power: 135.5 W  # measured
  busy_cycle: 0 pJ  # fitted
  instruction: 62.02 pJ  # fitted
  register_access: 139.1 pJ  # fitted
  tensor_multiply_add: 0.9246 pJ  # fitted
  wavefront: 173.5 pJ  # fitted
  l2_sector: 2584 pJ  # fitted
  dram_byte: 67.01 pJ  # fitted
