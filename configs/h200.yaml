# An H100 with more and faster memory. Nothing here is fitted to a GEMM: the measured and observed
# values are from the microbenchmarks and the profiler's counters on two such cards.
version: 1
extends: h100
description: NVIDIA H200 SXM 141GB HBM3e
trust: {level: measured, evidence: "4.8% mean error on 400 held-out launches"}

clocks:
  dram: 3201 MHz  # datasheet

launch:
  overhead: 3000  # measured: launch/fetch_16k; elapsed less active cycles are 700 fewer than the H100's; a lone block takes 2,500
  back_to_back_overhead: 1440  # measured: launch/nothing

crossbar:
  gpc_read_bytes_per_cycle: 745  # measured: bandwidth/l2_load128_rate
  gpc_write_bytes_per_cycle: 399  # measured: bandwidth/stg128_rate; 345 in some GPCs

l2:
  size: 60 MiB  # datasheet
  slices: 94  # observed
  partial_size: 7400 KiB  # measured: bandwidth/half_sectors
  link_bytes_per_cycle: 768  # observed: by the profiler's count of its busy cycles

dram:
  size: 141 GiB  # datasheet
  channels: 94  # datasheet
  bus_width: 6016  # datasheet
  latency: 437  # measured: latency/first_touch
  refresh_time: 700  # measured: latency/first_touch
  activate: 49  # assumed: the H100's time
  precharge: 49  # assumed: the H100's time
  turnaround: 20  # assumed: the H100's time
  refresh_interval: 12480  # assumed: the H100's time
  refresh_quiet: 196  # assumed: the H100's time

energy:
  idle_power: 129 W  # measured: validate/survey/records/h200-sustained.csv

area:
  l2: 104.5  # assumed: the H100's, by capacity
  dram_interface: 84.9  # assumed: the H100's, by bus width

scaling:
  reference: h200  # assumed: so that a description which extends this one pays for its changes
