# Each value names its source; docs/configuration.md explains the labels and the keys.
# Nothing here was measured on this GPU by this project; most assumed values are the H100's.
version: 1
description: NVIDIA A100 SXM4 40GB
trust: {level: compared, evidence: "7% and 10% mean error on two sets of HGEMMs"}

isa:
  target: sm_80  # datasheet
  features: [mma_m16n8k8, mma_m16n8k16, ldmatrix, cp_async, mbarrier]  # datasheet
  scheduled_for: a100  # datasheet

clocks:
  sm: 1410 MHz  # datasheet
  pinned: true  # assumed
  tensor_drop: 0  # assumed
  tensor_hold: 0  # assumed
  switch_drop: 0  # assumed
  switch_time: 0  # assumed
  load_drop: 0  # assumed
  load_exponent: 2  # assumed
  load_time: 0  # assumed
  l2: 1410 MHz  # assumed
  dram: 1215 MHz  # datasheet

launch:
  overhead: 3000  # assumed
  back_to_back_overhead: 2000  # assumed
  block_latency: 330  # assumed
  block_interval: 1  # assumed
  warp_interval: 3  # assumed

sm:
  count: 108  # datasheet
  gpcs: 7  # datasheet
  spare_count: 0  # assumed
  spare_cluster_blocks: 2  # assumed
  sub_cores: 4  # datasheet
  max_warps: 64  # datasheet
  max_blocks: 32  # datasheet
  max_block_threads: 1024  # datasheet
  barriers: 4096  # datasheet: cuda_occupancy.h applies no such limit before Hopper
  registers: 65536  # datasheet
  register_allocation: 256  # datasheet
  register_banks: 2  # published
  register_read_window: 3  # published
  reuse_cache: true  # published
  memory_takes_banks: true  # assumed
  scheduler: greedy_youngest  # published
  two_level_active_warps: 4  # assumed
  two_level_turn: 4096  # assumed
  divergence: independent  # datasheet
  branch_latency: 5  # assumed
  barrier_latency: 11  # assumed
  barrier_interval: 2  # assumed
  stall_lookback: 7  # assumed

pipes:
  alu: {interval: 2, latency: 4, port: 0}  # published
  fp32: {interval: 2, latency: 4, port: 2}  # published
  imad: {interval: 2, latency: 4, port: 2}  # published
  fp16: {interval: 2, latency: 4, port: 1}  # published
  fp16_mma: {interval: 2, latency: 8, port: 3}  # assumed
  fp64: {interval: 4, latency: 8, port: 4}  # datasheet: the interval
  sfu: {interval: 8, latency: 18, port: 5}  # published
  uniform: {interval: 2, latency: 6, port: 6}  # assumed
  branch: {interval: 1, latency: 5, port: 7}  # assumed
  special: {interval: 2, latency: 24, port: 8}  # assumed
  constant: {interval: 2, latency: 28, port: 9}  # published
  cross_pipe_latency: 1  # assumed
  predicate_latency: 9  # assumed

tensor:
  units: 1  # datasheet
  m: 8  # datasheet: m x n x k is 256; the split is assumed
  n: 4  # datasheet
  k: 8  # datasheet
  rates: {bf16: 1, tf32: 0.5, f64: 0.0625, int8: 2, int4: 4, sparse: 2}  # datasheet
  operand_bytes_per_cycle: 128  # assumed
  pipeline_depth: 16  # published
  port: 3  # assumed
  products_per_sum: 8  # published
  fraction_bits: 24  # published
  f16_exponent_floor: -20  # published

lsu:
  interval: 4  # assumed
  sub_core_queue: 5  # published
  sm_queue: 20  # assumed
  operand_bytes_per_cycle: 128  # assumed
  release_latency: 6  # published
  fence_round_trips: 2  # assumed
  wavefront_interval: 2  # assumed

mbarrier:
  poll_interval: 242  # assumed: as the H100
  time_limit: 7750  # assumed

fetch:
  cache_size: 32 KiB  # assumed
  miss_latency: 100  # assumed
  miss_interval: 17  # assumed
  gpc_miss_interval: 1.55  # assumed
  prefetch_lines: 8  # published
  constant_size: 2 KiB  # published
  constant_miss_latency: 120  # assumed

shared:
  banks: 32  # datasheet
  latency: 17  # published
  carve_outs: [0, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB, 132 KiB, 164 KiB]  # datasheet
  max_block_size: 163 KiB  # datasheet
  reserved_block_size: 1 KiB  # datasheet
  allocation: 128  # datasheet

l1:
  size: 192 KiB  # datasheet
  ways: 16  # assumed
  latency: 27  # published
  tags_per_cycle: 4  # assumed
  hashed_tags: true  # assumed
  hit_queue: 32  # assumed
  max_miss_sectors: 2048  # assumed
  max_store_sectors: 1024  # assumed

crossbar:
  latency: 50  # published: with l2.latency, the round trip
  latency_spread: 6  # assumed
  merged_reads: 1  # assumed
  merge_entries: 2048  # assumed
  sm_queue: 64  # assumed
  sm_read_bytes_per_cycle: 64  # assumed
  sm_write_bytes_per_cycle: 32  # assumed
  byte_mask_flits: 1  # assumed
  gpc_read_bytes_per_cycle: 640  # assumed
  gpc_write_bytes_per_cycle: 400  # assumed

l2:
  size: 40 MiB  # datasheet
  partitions: 2  # datasheet
  slices: 80  # published
  ways: 16  # assumed
  latency: 70  # published
  slice_bytes_per_cycle: 64  # published
  link_latency: 90  # published
  link_bytes_per_cycle: 1280  # assumed
  link_request_size: 16  # assumed
  home_write_flits: 0  # assumed

dram:
  size: 40 GiB  # datasheet
  channels: 80  # datasheet
  bus_width: 5120  # datasheet
  banks: 16  # assumed
  row_size: 1 KiB  # assumed
  interleave: 512  # assumed
  burst_size: 64  # assumed
  queue: 64  # assumed
  latency: 190  # published
  activate: 17  # assumed
  precharge: 17  # assumed
  turnaround: 17  # assumed
  refresh_interval: 4740  # assumed: 3.9 µs
  refresh_time: 320  # assumed: 260 ns
  refresh_group: 8  # assumed
  refresh_quiet: 70  # assumed

host:
  to_device_rate: 25 GB/s  # assumed
  from_device_rate: 25 GB/s  # assumed
  duplex_rate: 42 GB/s  # assumed
  pageable_rate: 7 GB/s  # assumed
  copy_latency: 2500 ns  # assumed
  event_time: 1250 ns  # assumed
  call_time: 4500 ns  # assumed
  wake_latency: 4000 ns  # assumed

peer:
  link: nvlink  # datasheet
  rate: 263 GB/s  # assumed: the share of the datasheet's rate that an H100 reaches
