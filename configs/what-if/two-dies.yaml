# Each half of L2, with its SMs and its DRAM, is a die. Lines from the other die cross the link once,
# and are then kept on this side too.
version: 1
extends: h100
description: An H100 cut into two dies

l2:
  link_latency: 3x
  link_bytes_per_cycle: 0.5x
