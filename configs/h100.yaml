# Each value names its source; docs/configuration.md explains the labels and the keys.
version: 1
description: NVIDIA H100 SXM5 80GB HBM3
trust: {level: measured, evidence: "4.7% mean error on 504 held-out launches"}

isa:
  target: sm_90a  # datasheet
  features: [mma_m16n8k8, mma_m16n8k16, ldmatrix, cp_async, stmatrix, mbarrier, tma, wgmma, clusters]  # datasheet
  scheduled_for: h100  # datasheet

clocks:
  sm: 1980 MHz  # datasheet
  pinned: false  # measured: pipes/mma_bursts
  tensor_drop: 0.088  # measured: pipes/mma_rate
  tensor_hold: 900  # measured: pipes/mma_bursts
  switch_drop: 0.21  # measured: pipes/mma_bursts
  switch_time: 1000  # measured: pipes/mma_bursts
  load_drop: 0.16  # fitted
  load_exponent: 2  # fitted
  load_time: 10000  # fitted
  l2: 1705 MHz  # observed
  dram: 2619 MHz  # datasheet

launch:
  overhead: 3800  # measured: launch/fetch_16k
  back_to_back_overhead: 1980  # measured: launch/nothing
  clock: 1980 MHz  # datasheet: the SM clock at which those two were measured
  block_latency: 330  # measured: launch/stay
  block_interval: 1.2  # measured: launch/nothing
  dispatch_lead: 2400  # observed: elapsed less active cycles grow beyond 2,000 blocks in the first wave
  sm_block_interval: 25  # observed: the clock readings of the first blocks on an SM
  warp_interval: 3  # measured: launch/stay

sm:
  count: 132  # datasheet
  gpcs: 8  # datasheet
  spare_count: 8  # observed
  spare_cluster_blocks: 2  # observed
  sub_cores: 4  # datasheet
  max_warps: 64  # datasheet
  max_blocks: 32  # datasheet
  max_block_threads: 1024  # datasheet
  barriers: 64  # datasheet: cuda_occupancy.h
  registers: 65536  # datasheet
  register_allocation: 256  # datasheet
  register_banks: 2  # published
  register_read_window: 2  # measured: pipes/ffma_rate
  reuse_cache: true  # published
  memory_takes_banks: true  # fitted
  wide_multiply_hold: 3  # measured: pipes/imad_wide_with_4_fadd
  scheduler: greedy_oldest_block  # fitted: warps of a block measure as fair
  two_level_active_warps: 4  # assumed
  two_level_turn: 4096  # assumed
  divergence: independent  # datasheet
  branch_latency: 5  # measured: pipes/short_loop
  barrier_latency: 11  # measured: pipes/barrier
  barrier_interval: 2  # measured: pipes/barrier
  stall_lookback: 7  # assumed
  barrier_defers: true  # measured: pipes/barrier_then_add
  uniform_write_latency: 11  # measured: pipes/uniform_special

pipes:
  alu: {interval: 2, latency: 4, port: 0}  # measured: pipes/logic_rate, pipes/logic_latency
  fp32: {interval: 1, latency: 4, port: 1}  # measured: pipes/fadd_rate, pipes/fadd_latency
  imad: {interval: 2, latency: 4, port: 2}  # measured: pipes/imad_rate, pipes/imad_latency
  fp16: {interval: 2, latency: 5, port: 2}  # measured: pipes/widen_rate, pipes/widen_latency
  fp16_mma: {interval: 2, latency: 8, port: 3}  # measured: pipes/hfma_rate, pipes/hfma_latency
  fp64: {interval: 2, latency: 8, port: 4}  # measured: pipes/dfma_rate, pipes/dfma_latency
  sfu: {interval: 8, latency: 17, port: 5}  # measured: pipes/mufu_rate, pipes/mufu_latency
  uniform: {interval: 2, latency: 6, port: 6}  # assumed
  branch: {interval: 1, latency: 5, port: 7}  # assumed
  special: {interval: 2, latency: 24, port: 8}  # assumed
  constant: {interval: 2, latency: 28, port: 9}  # published
  cross_pipe_latency: 1  # measured: pipes/hfma_latency
  predicate_latency: 9  # measured: pipes/short_loop; it gives only the sum with sm.branch_latency

tensor:
  units: 1  # datasheet
  m: 8  # datasheet: m x n x k is 512; the split is assumed
  n: 4  # datasheet
  k: 16  # datasheet
  rates: {bf16: 1, tf32: 0.5, f64: 0.0625, fp8: 2, int8: 2, sparse: 2}  # datasheet
  rates.int4: 4  # assumed
  operand_bytes_per_cycle: 128  # measured: pipes/mma_rate
  pipeline_depth: 18  # measured: pipes/mma_latency
  port: 3  # observed
  products_per_sum: 16  # measured: tests/data/dot-products-h100.csv
  fraction_bits: 25  # measured: tests/data/dot-products-h100.csv
  f16_exponent_floor: -21  # observed: the stored dot products give only an upper bound

lsu:
  interval: 4  # measured: shared/lds32_rate
  sub_core_queue: 9  # measured: shared/queue_depth
  sm_queue: 20  # measured: shared/queue_depth
  operand_bytes_per_cycle: 128  # fitted
  release_latency: 6  # published
  fence_round_trips: 1  # measured: latency/fence
  wavefront_interval: 2  # measured: shared/lds32_rate

mbarrier:
  poll_interval: 150  # observed: hopper/10 takes longer on the GPU than this explains
  latency: 13  # measured: bulk/wait_for_ended_phase
  time_limit: 7750  # measured: hopper/9
  arrive_latency: 15  # measured: bulk/warps_take_turns

tma:
  map_latency: 45  # observed: the first copy by a second descriptor takes this much longer than the next
  latency: 15  # measured: bulk/copy_latency
  interval: 13  # observed: at most 13, since copies of 1 KiB issue at that rate
  lines_per_cycle: 1  # measured: boxes/0
  bytes_per_cycle: 108  # measured: hopper/4
  zero_bytes_per_cycle: 128  # observed: two slices for each GPC are saturated
  zero_sharers: 1.8  # observed: from 1.7 to 2.4, by the counters of the L2 request coalescer
  lines_per_step: 16  # assumed

wgmma:
  latency: 32  # measured: hopper/7
  queue: 32  # observed: two warps issue 16 each without a stall
  window: 8  # measured: overlap/barrier_behind
  step: 64  # observed: wide multiplies stall with this period
  step_gap: 12  # measured: overlap/wide_multiplies
  register_interval: 4  # measured: overlap/logic
  load_interval: 4  # measured: overlap/loads_n256

cluster:
  max_blocks: 16  # datasheet
  latency: 170  # measured: hopper/13
  bytes_per_cycle: 18  # measured: bulk/remote_loads

fetch:
  cache_size: 32 KiB  # measured: launch/fetch_16k, launch/fetch_64k; between 16 and 64 KiB
  miss_latency: 63  # measured: launch/jumps
  miss_interval: 17  # measured: launch/fetch_64k
  gpc_miss_interval: 1.15  # measured: launch/fetch_16k
  prefetch_lines: 4  # measured: launch/fetch_64k
  cold_latency: 200  # observed: the stall of the first instruction
  cold_constant_latency: 70  # observed: the stall of the first read of a parameter
  preload_size: 64 KiB  # measured: launch/fetch_128k
  dram_latency: 720  # measured: launch/far_jumps
  dram_lines: 6  # measured: launch/fetch_128k
  constant_size: 2 KiB  # published
  constant_miss_latency: 80  # measured: launch/first_reads

shared:
  banks: 32  # datasheet
  latency: 17  # measured: shared/lds32_latency
  carve_outs: [0, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB, 132 KiB, 164 KiB, 196 KiB, 228 KiB]  # datasheet
  max_block_size: 227 KiB  # datasheet
  reserved_block_size: 1 KiB  # datasheet
  allocation: 128  # datasheet

l1:
  size: 256 KiB  # datasheet
  ways: 16  # assumed
  latency: 25  # measured: latency/ldg32_latency
  tags_per_cycle: 4  # measured: bandwidth/ldg32_rate
  hashed_tags: true  # assumed: the hash itself is a guess
  hit_queue: 32  # fitted
  max_miss_sectors: 4096  # assumed: observed to be at least 2,700
  max_store_sectors: 1024  # assumed
  store_buffer: 8  # fitted: a lone warp's stores merge over 16 lines
  store_hold: 32  # assumed: at least 26

crossbar:
  latency: 70  # measured: latency/l2_load32_latency; it gives only the sum with l2.latency
  latency_spread: 50  # measured: latency/l2_load32_latency
  merged_reads: 4  # measured: bulk/read_in_turn
  multicast_size: 32  # measured: bandwidth/l2_load128_rate
  merge_entries: 2048  # assumed
  sm_queue: 64  # assumed
  sm_read_bytes_per_cycle: 120  # measured: bandwidth/l2_load128_rate
  sm_write_bytes_per_cycle: 32  # measured: bandwidth/stg32_rate
  byte_mask_flits: 1  # fitted
  gpc_read_bytes_per_cycle: 620  # measured: bandwidth/l2_load128_rate
  gpc_write_bytes_per_cycle: 345  # measured: bandwidth/stg128_rate

l2:
  size: 50 MiB  # datasheet
  partitions: 2  # datasheet
  slices: 80  # published
  ways: 16  # assumed
  latency: 68  # measured: latency/l2_load32_latency
  slice_bytes_per_cycle: 64  # published
  link_latency: 85  # measured: latency/first_touch; together with dram.latency
  link_bytes_per_cycle: 640  # measured: bandwidth/stg128_tiles
  link_request_size: 16  # fitted
  home_write_flits: 0  # fitted
  partial_size: 5400 KiB  # measured: bandwidth/half_sectors

tlb:
  enabled: false  # observed: the second level reaches 64 GiB, and a miss in the first costs 9 cycles
  l1_entries: 16  # observed: validate/programs/tlb.cu, as are the others
  l1_page_size: 16 MiB  # observed
  l2_entries: 2048  # observed
  l2_ways: 8  # observed
  l2_page_size: 32 MiB  # observed
  l2_latency: 9  # observed
  walk_latency: 142  # observed

dram:
  size: 80 GiB  # datasheet
  channels: 80  # datasheet
  bus_width: 5120  # datasheet
  banks: 64  # assumed
  row_size: 1 KiB  # assumed
  interleave: 512  # observed
  burst_size: 64  # measured: latency/first_touch
  queue: 64  # assumed
  latency: 350  # measured: latency/first_touch
  activate: 40  # assumed
  precharge: 40  # assumed
  activate_interval: 5.75  # measured: bandwidth/scattered_loads
  turnaround: 16  # measured: bandwidth/load_and_store
  refresh_interval: 10210  # assumed: 3.9 µs
  refresh_time: 680  # measured: latency/first_touch; 260 ns
  refresh_group: 4  # fitted
  refresh_quiet: 160  # fitted

host:
  to_device_rate: 37.5 GB/s  # measured: validate/programs/streams.cu; these three with 32 MiB over PCIe 5.0; hosts differ
  from_device_rate: 31 GB/s  # measured: validate/programs/streams.cu
  duplex_rate: 44.5 GB/s  # measured: validate/programs/streams.cu
  pageable_rate: 7 GB/s  # measured: validate/programs/streams.cu; from 4.4 to 8.7
  copy_latency: 2500 ns  # measured: validate/programs/streams.cu
  event_time: 1250 ns  # measured: validate/programs/streams.cu
  call_time: 4500 ns  # measured: validate/programs/streams.cu
  wake_latency: 4000 ns  # measured: validate/programs/streams.cu

peer:
  link: nvlink  # datasheet
  rate: 395 GB/s  # published: a log of nvbandwidth; NCCL reaches 371 to 377
  copy_latency: 2800 ns  # published: from 2.3 to 3.3 µs
  access_latency: 790 ns  # published: a dependent load takes 826 ns, with its time in the SM

sharing:
  time_slice: 2091 us  # observed: on an H200, by validate/programs/time_slices.cu
  switch_time: 153 us  # observed: the same

power:
  limit: 700 W  # datasheet
  voltage_exponent: 1.5  # fitted
  tensor_limit: 0.69  # observed: products of zeros settle there, at half the power limit
  interval: 45 ms  # observed: the first fall of the clock comes this late
  data_activity: 1  # assumed: random inputs

# From `hgemmsim energy --fit`; docs/energy.md gives the error.
energy:
  idle_power: 135.5 W  # measured: validate/measurements/h100-power.json
  busy_cycle: 0 pJ  # fitted
  instruction: 62.02 pJ  # fitted
  register_access: 139.1 pJ  # fitted
  tensor_multiply_add: 0.9246 pJ  # fitted
  wavefront: 173.5 pJ  # fitted
  l2_sector: 2584 pJ  # fitted
  dram_byte: 67.01 pJ  # fitted

# By the area model of LLMCompass (Zhang et al., ISCA 2024) at 5 nm, for the enabled units.
area:
  schedulers: 88.7  # published
  pipes: 27.2  # published
  fp64: 41.9  # published
  tensor_cores: 49.6  # published
  registers: 144  # published
  l1: 65.8  # published
  crossbar: 52.5  # published
  l2: 87.1  # published
  dram_interface: 72.2  # published
  io: 39.5  # published

scaling:
  reference: h100  # assumed: so that a description which extends this one pays for its changes
