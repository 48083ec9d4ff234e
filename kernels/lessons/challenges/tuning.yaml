version: 1
title: Split K, but not too far
start: {input: library, params: {M: 256, N: 512, K: 2048, CLUSTER: 1}, warm: true}
may_change: [SPLITS]
at_most: {back_to_back_us: 14, wavefronts: 40000}
