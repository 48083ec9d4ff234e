# The H200's DRAM alone, without its larger and faster L2. The values are those of h200.yaml:
# latencies count the DRAM's clock, so they must change with it.
version: 1
extends: h100
description: An H100 with the H200's memory

clocks.dram: 3201 MHz
dram:
  size: 141 GiB
  channels: 94
  bus_width: 6016
  latency: 437
  activate: 49
  precharge: 49
  turnaround: 20
  refresh_interval: 12480
  refresh_time: 700
  refresh_quiet: 196
