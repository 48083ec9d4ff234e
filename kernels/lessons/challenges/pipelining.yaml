version: 1
title: A fast product in 32 KiB
start: {input: lessons/gemm, params: {K: 1024}}
may_change: [STAGES, PADDING, SWIZZLE]
at_most: {cycles: 28000, shared_bytes: 32768}
