version: 1
title: Coalesce the naive product
start: {input: naive, params: {M: 64, N: 64, K: 32}, isa: ptx, checks: races}
may_change: [code]
same_output_as: {}
at_most: {sectors: 13000}
