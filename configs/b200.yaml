# Each value names its source; docs/configuration.md explains the labels and the keys.
# Nothing here was measured on this GPU by this project; an assumed value without a note is the H100's.
version: 1
description: NVIDIA B200 SXM 180GB HBM3e
trust: {level: compared, evidence: "8% mean error on 12 HGEMMs, 17% on 4 long loops"}

isa:
  target: sm_100a  # datasheet
  features: [mma_m16n8k8, mma_m16n8k16, ldmatrix, cp_async, stmatrix, mbarrier, tma, clusters, tcgen05, cluster_launch_control]  # datasheet
  scheduled_for: b200  # datasheet

clocks:
  sm: 1965 MHz  # datasheet
  pinned: false  # assumed
  tensor_drop: 0.088  # assumed
  tensor_hold: 900  # assumed
  switch_drop: 0.21  # assumed
  switch_time: 1000  # assumed
  load_drop: 0.16  # assumed
  load_exponent: 2  # assumed
  load_time: 10000  # assumed
  l2: 1705 MHz  # assumed
  dram: 3996 MHz  # datasheet

launch:
  overhead: 3000  # assumed: the H200's
  back_to_back_overhead: 1440  # assumed: the H200's
  block_latency: 330  # assumed
  block_interval: 1.2  # assumed
  dispatch_lead: 2400  # assumed
  sm_block_interval: 25  # assumed
  warp_interval: 3  # assumed

sm:
  count: 148  # datasheet
  gpcs: 8  # datasheet
  spare_count: 0  # assumed: the sizes of its GPCs differ from card to card
  spare_cluster_blocks: 2  # assumed
  sub_cores: 4  # datasheet
  max_warps: 64  # datasheet
  max_blocks: 32  # datasheet
  max_block_threads: 1024  # datasheet
  barriers: 64  # datasheet
  registers: 65536  # datasheet
  register_allocation: 256  # datasheet
  register_banks: 2  # assumed
  register_read_window: 2  # assumed
  reuse_cache: true  # assumed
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
  fp32: {interval: 1, latency: 4, port: 1}  # assumed
  imad: {interval: 2, latency: 4, port: 2}  # assumed
  fp16: {interval: 2, latency: 5, port: 2}  # assumed
  fp16_mma: {interval: 2, latency: 8, port: 2}  # assumed: ptxas does not use it
  fp64: {interval: 2, latency: 8, port: 4}  # datasheet: the interval
  sfu: {interval: 8, latency: 17, port: 5}  # assumed
  uniform: {interval: 2, latency: 6, port: 6}  # assumed
  branch: {interval: 1, latency: 5, port: 7}  # assumed
  special: {interval: 2, latency: 24, port: 8}  # assumed
  constant: {interval: 2, latency: 28, port: 9}  # assumed
  cross_pipe_latency: 1  # assumed
  predicate_latency: 9  # assumed
  tensor_memory: {interval: 1, latency: 44, port: 10}  # published: dependent loads of 1 to 64 registers

tensor:
  units: 1  # datasheet
  m: 16  # datasheet: m x n x k is 1,024; the split is assumed
  n: 4  # datasheet
  k: 16  # datasheet
  rates: {bf16: 1, tf32: 0.5, f64: 0.015625, fp8: 2, int8: 2, sparse: 2}  # datasheet
  rates.int4: 4  # assumed
  operand_bytes_per_cycle: 96  # assumed: ptxas issues an m16n8k16 every 8 cycles
  pipeline_depth: 18  # assumed
  port: 3  # assumed
  products_per_sum: 16  # published
  fraction_bits: 25  # published
  f16_exponent_floor: -21  # assumed
  fp8_fraction_bits: 25  # published

tcgen05:
  columns: 512  # datasheet
  latency: 28  # published: from issue to the end of the wait, a product takes 104 cycles more than its steps
  pair_latency: 32  # published
  split_latency: 8  # published
  pair_gap: 1  # published
  interval: 18  # published
  queue: 16  # assumed

lsu:
  interval: 4  # assumed
  sub_core_queue: 9  # assumed
  sm_queue: 20  # assumed
  operand_bytes_per_cycle: 128  # assumed
  release_latency: 6  # assumed
  fence_round_trips: 1  # assumed
  wavefront_interval: 2  # assumed

mbarrier:
  poll_interval: 1  # published: the latency of a product rises evenly with N while other lanes wait
  latency: 13  # assumed
  time_limit: 7750  # assumed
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
  max_blocks: 16  # datasheet
  latency: 170  # assumed
  bytes_per_cycle: 18  # assumed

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
  latency: 17  # assumed
  carve_outs: [0, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB, 132 KiB, 164 KiB, 196 KiB, 228 KiB]  # datasheet
  max_block_size: 227 KiB  # datasheet
  reserved_block_size: 1 KiB  # datasheet
  allocation: 128  # datasheet

l1:
  size: 256 KiB  # datasheet
  ways: 16  # assumed
  latency: 25  # assumed
  tags_per_cycle: 4  # assumed
  hashed_tags: true  # assumed
  hit_queue: 32  # assumed
  max_miss_sectors: 4096  # assumed
  max_store_sectors: 1024  # assumed
  store_buffer: 8  # assumed
  store_hold: 32  # assumed

crossbar:
  latency: 78  # published: with l2.latency, the round trip
  latency_spread: 50  # assumed
  merged_reads: 4  # assumed
  multicast_size: 32  # assumed
  merge_entries: 2048  # assumed
  sm_queue: 64  # assumed
  sm_read_bytes_per_cycle: 120  # assumed
  sm_write_bytes_per_cycle: 32  # assumed
  byte_mask_flits: 1  # assumed
  gpc_read_bytes_per_cycle: 1280  # published: TMA delivers 16,900 GB/s to SMs that share their reads
  gpc_write_bytes_per_cycle: 450  # assumed: the H200's for each SM

l2:
  size: 129536 KiB  # published: as the driver reports it
  partitions: 2  # datasheet: one on each die
  slices: 184  # assumed: about as large as the H200's
  ways: 16  # assumed
  latency: 68  # assumed
  slice_bytes_per_cycle: 64  # assumed
  link_latency: 150  # published: together with dram.latency
  link_bytes_per_cycle: 2930  # datasheet: 10 TB/s between the dies, half of it each way
  link_request_size: 16  # assumed
  home_write_flits: 0  # assumed
  partial_size: 15 MiB  # assumed: the H200's share

dram:
  size: 180 GiB  # datasheet
  channels: 120  # datasheet
  bus_width: 7680  # datasheet
  banks: 64  # assumed
  row_size: 1 KiB  # assumed
  interleave: 512  # assumed
  burst_size: 64  # assumed
  queue: 64  # assumed
  latency: 700  # published
  activate: 61  # assumed: the H100's time
  precharge: 61  # assumed: the H100's time
  activate_interval: 5.75  # assumed
  turnaround: 24  # assumed: the H100's time
  refresh_interval: 15580  # assumed: the H100's time
  refresh_time: 700  # published: it leaves the published 7,260 GB/s
  refresh_group: 4  # assumed
  refresh_quiet: 244  # assumed: the H100's time

host:
  to_device_rate: 37.5 GB/s  # assumed
  from_device_rate: 31 GB/s  # assumed
  duplex_rate: 44.5 GB/s  # assumed
  pageable_rate: 7 GB/s  # assumed
  copy_latency: 2500 ns  # assumed
  event_time: 1250 ns  # assumed
  call_time: 4500 ns  # assumed
  wake_latency: 4000 ns  # assumed

peer:
  link: nvlink  # datasheet
  rate: 790 GB/s  # assumed: the share of the datasheet's rate that an H100 reaches
