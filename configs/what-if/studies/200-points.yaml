version: 1
description: 200 variations on an H100
kernels: [mma-pipelined, wgmma]
shapes: [1024x1024x1024]
vary:
  tensor.units+tensor.operand_bytes_per_cycle: [1x, 2x]
  shared.banks: [32, 64]
  l2.latency: [0.5x, 1x, 2x, 3x, 4x]
  clocks.dram: [0.5x, 0.75x, 1x, 1.5x, 2x]
