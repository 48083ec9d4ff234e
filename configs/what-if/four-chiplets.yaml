# An H100's units on four chiplets, each with 2 GPCs, a quarter of L2 and a quarter of the DRAM.
version: 1
extends: h100
description: An H100 as four chiplets

sm: {count: 128, spare_count: 0}
l2.partitions: 4
chiplets: {count: 4, link_bytes_per_cycle: 320, link_latency: 200}
