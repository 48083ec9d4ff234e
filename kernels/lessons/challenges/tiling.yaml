version: 1
title: Halve the traffic from global memory
start: {input: lessons/gemm, params: {TILE: 32, SWIZZLE: 1}}
may_change: [TILE, STAGES]
at_most: {sectors: 32768}
