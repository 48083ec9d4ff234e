version: 1
description: The warp scheduler's policies
kernels: [wmma-staged, mma-pipelined]
shapes: [256x512x256]
set:
  sm.count: 2  # So that each scheduler has several blocks to choose among at this small size.
vary:
  sm.scheduler: [greedy_oldest_block, greedy_oldest, greedy_youngest, loose_round_robin, two_level]
