# The cases that `hgemmsim measure` and `hgemmsim validate` take when given none. Each kernel has a
# launch that underfills the GPU, a larger one, and uneven shapes: ragged ones where it takes them.
version: 1
cases:
  - {workload: naive, shapes: [17x33x65, 256x256x256, 384x512x128]}
  - {workload: naive, shapes: [100x200x300], params: {alpha: 1.5, beta: -0.5}}
  - {workload: coalesced, shapes: [17x33x65, 256x256x256, 512x768x128]}
  - {workload: coalesced, shapes: [100x200x300], params: {alpha: 1.5, beta: -0.5}}
  - {workload: tiled, shapes: [100x200x300, 256x256x256, 512x768x128]}
  - {workload: unrolled, shapes: [100x200x300, 256x256x256, 512x512x512]}
  - {workload: register-tiled, shapes: [256x256x256, 384x640x1040, 2048x2048x128]}
  - {workload: wmma, shapes: [256x256x256, 208x400x1040, 1024x1024x1024]}
  - {workload: wmma-staged, shapes: [256x256x256, 1024x1024x1024, 2048x2048x512]}
  - {workload: wmma-staged, shapes: [333x555x777], params: {alpha: 1.5, beta: -0.5}}
  - {workload: double-buffered, shapes: [256x256x256, 1024x1024x1024, 2048x2304x512]}
  - {workload: mma-pipelined, shapes: [256x256x256, 1024x1024x1024, 128x4096x4096, 2048x2048x2048]}
  - {workload: wgmma, shapes: [256x256x256, 333x552x776, 1024x1024x1024, 2048x2048x2048]}
  - {workload: warp-specialised, shapes: [256x256x256, 333x552x776, 1024x1024x1024, 2048x2048x2048]}
  - {workload: persistent, shapes: [256x256x256, 333x552x776, 1024x1024x1024, 2048x2048x2048]}
  - {workload: persistent, shapes: [4096x4096x512, 4096x4096x4096]}
  - {workload: library, shapes: [256x256x256, 333x552x776, 1024x1024x1024, 2048x2048x2048]}
  - {workload: tcgen05, shapes: [256x256x256, 333x552x776, 1024x1024x1024, 2048x2048x2048]}
  - {workload: tcgen05-pairs, shapes: [256x256x256, 333x552x776, 1024x1024x1024, 2048x2048x2048]}
