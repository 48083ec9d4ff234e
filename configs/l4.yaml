# A small Ada card whose tensor cores keep their rate with f32 sums. Its 72 W hold its clock well below
# clocks.sm under tensor-core load; set that key to the clock that nvidia-smi shows.
version: 1
extends: rtx4090
description: NVIDIA L4 24GB
trust: {level: datasheet, evidence: "its power limit is not modelled"}

clocks:
  sm: 2040 MHz  # datasheet
  l2: 1620 MHz  # assumed: in the RTX 4090's ratio to the SM's
  dram: 6251 MHz  # datasheet

launch:
  clock: 2040 MHz  # assumed: the overheads have as many SM cycles as on the GPU that this extends

sm:
  count: 58  # datasheet
  gpcs: 5  # datasheet

tensor:
  rates: {f32_sums: 1}  # datasheet

l2:
  size: 48 MiB  # datasheet
  slices: 24  # assumed: 2 MiB each

dram:
  channels: 12  # datasheet
  bus_width: 192  # datasheet
  latency: 690  # assumed: the RTX 4090's time
  activate: 94  # assumed: 15 ns
  precharge: 94  # assumed: 15 ns
  activate_interval: 12  # assumed: 2 ns
  turnaround: 62  # assumed: 10 ns
  ecc_overhead: 0.0625  # assumed: ECC is on as it is shipped, and takes this share of the capacity
  refresh_interval: 11900  # assumed: 1.9 µs
  refresh_time: 240  # assumed: the RTX 4090's share
