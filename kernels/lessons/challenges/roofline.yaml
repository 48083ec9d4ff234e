version: 1
title: One change to speed up the stencil
start: {input: lessons/stencil, gpu: v100}
may_change: [pipes.fp32.interval, tensor.units, shared.banks, clocks.dram]
max_changes: 1
at_most: {cycles: 12000}
