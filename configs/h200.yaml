# An H100 with more and faster memory. Nothing here is fitted to a GEMM: the measured values are those
# that `hgemmsim calibrate --readings h200` finds.
version: 1
extends: h100
description: NVIDIA H200 SXM 141GB HBM3e

clocks:
  dram: 3201 MHz  # datasheet

launch:
  overhead: 2940  # measured
  back_to_back_overhead: 1440  # measured

crossbar:
  gpc_read_bytes_per_cycle: 745  # measured
  gpc_write_bytes_per_cycle: 399  # measured

l2:
  size: 60 MiB  # datasheet
  slices: 94  # measured
  link_bytes_per_cycle: 768  # measured

dram:
  size: 141 GiB  # datasheet
  channels: 94  # datasheet
  bus_width: 6016  # datasheet
  latency: 449  # measured
  refresh_time: 700  # measured
  activate: 49  # assumed: the H100's time
  precharge: 49  # assumed: the H100's time
  turnaround: 20  # assumed: the H100's time
  refresh_interval: 12480  # assumed: the H100's time
  refresh_quiet: 196  # assumed: the H100's time
