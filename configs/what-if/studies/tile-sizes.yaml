# It compiles a kernel for each tile, so it needs nvcc.
version: 1
description: Which tile is best, before and after doubling the tensor rate?
kernels: [../kernels/tunable-mma.yaml]
shapes: [2048x2048x1024]
gpus: [h100, what-if/double-tensor]
warm: true
vary:
  tile:
    - {name: 128x64, TILE_M: 128, TILE_N: 64}
    - {name: 128x128, TILE_M: 128, TILE_N: 128}
    - {name: 256x128, TILE_M: 256, TILE_N: 128}
  STAGES: [2, 3, 4]
