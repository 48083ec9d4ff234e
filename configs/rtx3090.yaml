# Each value names its source; docs/configuration.md explains the labels and the keys.
# Nothing here was measured on this GPU by this project; an assumed value without a note is the H100's.
version: 1
description: NVIDIA GeForce RTX 3090 24GB
trust: {level: compared, evidence: "6% and 21% mean error on two sets of SGEMMs"}

isa:
  target: sm_86  # datasheet
  features: [mma_m16n8k8, mma_m16n8k16, ldmatrix, cp_async, mbarrier]  # datasheet
  scheduled_for: rtx3090  # datasheet

clocks:
  sm: 1695 MHz  # datasheet
  pinned: true  # assumed
  tensor_drop: 0  # assumed
  tensor_hold: 0  # assumed
  switch_drop: 0  # assumed
  switch_time: 0  # assumed
  load_drop: 0  # assumed
  load_exponent: 2  # assumed
  load_time: 0  # assumed
  l2: 1695 MHz  # assumed
  dram: 9751 MHz  # datasheet

launch:
  overhead: 3000  # assumed: the H200's
  back_to_back_overhead: 1440  # assumed: the H200's
  block_latency: 330  # assumed
  block_interval: 1.2  # assumed
  dispatch_lead: 2400  # assumed
  sm_block_interval: 25  # assumed
  warp_interval: 3  # assumed

sm:
  count: 82  # datasheet
  gpcs: 7  # datasheet
  spare_count: 0  # assumed
  sub_cores: 4  # datasheet
  max_warps: 48  # datasheet
  max_blocks: 16  # datasheet
  max_block_threads: 1024  # datasheet
  barriers: 4096  # datasheet: cuda_occupancy.h applies no such limit before Hopper
  registers: 65536  # datasheet
  register_allocation: 256  # datasheet
  register_banks: 2  # published
  register_read_window: 2  # assumed
  reuse_cache: true  # published
  memory_takes_banks: true  # assumed
  wide_multiply_hold: 3  # assumed
  scheduler: greedy_oldest_block  # assumed
  two_level_active_warps: 4  # assumed
  two_level_turn: 4096  # assumed
  divergence: independent  # datasheet
  branch_latency: 5  # assumed
  barrier_latency: 11  # assumed
  barrier_interval: 2  # assumed
  stall_lookback: 7  # assumed
  barrier_defers: true  # assumed
  uniform_write_latency: 11  # assumed

pipes:
  alu: {interval: 2, latency: 4, port: 0}  # assumed
  fp32: {interval: 1, latency: 4, port: 1}  # datasheet: the interval
  imad: {interval: 2, latency: 4, port: 2}  # assumed
  fp16: {interval: 2, latency: 5, port: 3}  # datasheet: the interval; the tensor core does it
  fp16_mma: {interval: 2, latency: 8, port: 3}  # assumed
  fp64: {interval: 64, latency: 60, port: 4}  # datasheet: the interval
  sfu: {interval: 8, latency: 17, port: 5}  # assumed
  uniform: {interval: 2, latency: 6, port: 6}  # assumed
  branch: {interval: 1, latency: 5, port: 7}  # assumed
  special: {interval: 2, latency: 24, port: 8}  # assumed
  constant: {interval: 2, latency: 28, port: 9}  # assumed
  cross_pipe_latency: 1  # assumed
  predicate_latency: 9  # assumed

tensor:
  units: 1  # datasheet
  m: 4  # datasheet: m x n x k is 128; the split is assumed
  n: 4  # datasheet
  k: 8  # datasheet
  rates: {bf16: 1, tf32: 0.5, int8: 2, int4: 4, sparse: 2, f32_sums: 0.5}  # datasheet
  operand_bytes_per_cycle: 128  # assumed
  pipeline_depth: 17  # assumed: with 16 cycles of issue, the compiler's 33
  port: 3  # assumed
  products_per_sum: 8  # published
  fraction_bits: 24  # published
  f16_exponent_floor: -20  # published
  rates.f64: 0.004  # assumed: that of the fp64 pipe

lsu:
  interval: 8  # published: an A40 and an L40 load 16 words a cycle from L1
  sub_core_queue: 9  # assumed
  sm_queue: 20  # assumed
  operand_bytes_per_cycle: 128  # assumed
  release_latency: 6  # assumed
  fence_round_trips: 1  # assumed
  wavefront_interval: 2  # assumed

mbarrier:
  poll_interval: 150  # assumed
  time_limit: 7750  # assumed

fetch:
  cache_size: 32 KiB  # assumed
  miss_latency: 63  # assumed
  miss_interval: 17  # assumed
  gpc_miss_interval: 1.15  # assumed
  prefetch_lines: 4  # assumed
  cold_latency: 200  # assumed
  cold_constant_latency: 70  # assumed
  preload_size: 64 KiB  # assumed
  dram_latency: 720  # assumed
  dram_lines: 6  # assumed
  constant_size: 2 KiB  # assumed
  constant_miss_latency: 80  # assumed

shared:
  banks: 32  # datasheet
  latency: 13  # assumed
  carve_outs: [0, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB]  # datasheet
  max_block_size: 99 KiB  # datasheet
  reserved_block_size: 1 KiB  # datasheet
  allocation: 128  # datasheet

l1:
  size: 128 KiB  # datasheet
  ways: 16  # assumed
  latency: 23  # published: A40
  tags_per_cycle: 4  # assumed
  hashed_tags: true  # assumed
  hit_queue: 32  # assumed
  max_miss_sectors: 4096  # assumed
  max_store_sectors: 1024  # assumed
  store_buffer: 8  # assumed
  store_hold: 32  # assumed

crossbar:
  latency: 70  # published: A40; with l2.latency, the round trip
  latency_spread: 20  # assumed
  merged_reads: 1  # assumed: no request coalescer before Hopper
  merge_entries: 2048  # assumed
  sm_queue: 64  # assumed
  sm_read_bytes_per_cycle: 64  # assumed: the A100's
  sm_write_bytes_per_cycle: 32  # assumed
  byte_mask_flits: 1  # assumed
  gpc_read_bytes_per_cycle: 256  # assumed
  gpc_write_bytes_per_cycle: 128  # assumed

l2:
  size: 6 MiB  # datasheet
  partitions: 1  # datasheet
  slices: 48  # assumed: 128 KiB each
  ways: 16  # assumed
  latency: 68  # published: A40
  slice_bytes_per_cycle: 32  # published: an A40 reads L2 at 2,480 GB/s
  link_latency: 0  # assumed: it has no link
  link_bytes_per_cycle: 640  # assumed
  link_request_size: 16  # assumed
  home_write_flits: 0  # assumed

dram:
  size: 24 GiB  # datasheet
  channels: 24  # datasheet
  bus_width: 384  # datasheet
  banks: 16  # assumed: as in GDDR6
  row_size: 2 KiB  # assumed: as in GDDR6
  interleave: 512  # assumed
  burst_size: 32  # assumed: 16 transfers of 16 bits
  queue: 64  # assumed
  latency: 1400  # published: A40
  activate: 150  # assumed: 15 ns
  precharge: 150  # assumed: 15 ns
  activate_interval: 20  # assumed: 2 ns
  turnaround: 100  # assumed: 10 ns
  refresh_interval: 18500  # assumed: 1.9 µs
  refresh_time: 370  # published: it leaves the A40's 98% of the peak
  refresh_group: 1  # assumed
  refresh_quiet: 0  # assumed

host:
  to_device_rate: 25 GB/s  # assumed: PCIe 4.0
  from_device_rate: 25 GB/s  # assumed: PCIe 4.0
  duplex_rate: 42 GB/s  # assumed: PCIe 4.0
  pageable_rate: 7 GB/s  # assumed
  copy_latency: 2500 ns  # assumed
  event_time: 1250 ns  # assumed
  call_time: 4500 ns  # assumed
  wake_latency: 4000 ns  # assumed
