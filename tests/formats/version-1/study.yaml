version: 1
kernels: [naive]
gpus: [gpu.yaml]
shapes: shapes.csv
vary:
  l2.size: [20MiB, 40MiB]
