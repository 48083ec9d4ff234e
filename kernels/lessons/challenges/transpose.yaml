version: 1
title: A transpose without bank conflicts
start: {input: lessons/transpose, params: {N: 256}, checks: races}
may_change: [PITCH, SWIZZLE, code]
same_output_as: {}
at_most: {wavefronts: 4096, shared_bytes: 4096}
