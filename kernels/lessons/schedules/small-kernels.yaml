version: 1
description: A chain of short kernels, launched one by one or as a GRAPH
params: {KERNELS: 20, GRAPH: 0}
repeat: KERNELS
graph: GRAPH
steps:
  - {kernel: lessons/copy, params: {N: 4096}}
