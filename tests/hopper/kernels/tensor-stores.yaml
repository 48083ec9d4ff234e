source: copies.cu
kernel: tensor_stores
params: {ROW: 64, SWIZZLE: 0, STEP: 1, INNER_STEP: 1, X: 8, Y: 1, Z: 1, OFFSET: 0}
grid: 5
block: 64
buffers:
  pattern: {type: f16, shape: 4096, init: random, seed: 1}
  out1: {type: f16, shape: 32768}
  out2: {type: f16, shape: 32768}
  out3: {type: f16, shape: 32768}
  out4: {type: f16, shape: 32768}
  out5: {type: f16, shape: 32768}
tensor_maps:
  m1: {buffer: out1, shape: [100], box: [ROW], swizzle: SWIZZLE}
  m2: {buffer: out2, offset: 24, shape: [11, 100], strides: [120, 1], box: [8, ROW],
       element_strides: [STEP, INNER_STEP], swizzle: SWIZZLE}
  m3: {buffer: out3, shape: [4, 7, 104], box: [3, 4, ROW], element_strides: [STEP, 1, 1],
       swizzle: SWIZZLE}
  m4: {buffer: out4, shape: [3, 4, 7, 96], strides: [104, 2400, 320, 1], box: [2, 3, 4, ROW],
       element_strides: [1, 1, STEP, 1], swizzle: SWIZZLE}
  m5: {buffer: out5, shape: [3, 3, 4, 7, 104], box: [2, 2, 3, 4, ROW], swizzle: SWIZZLE}
args:
  - - [[X, Y, Z, Z, Z], OFFSET]
    - [{address: m1}, {address: m2}, {address: m3}, {address: m4}, {address: m5}]
  - pattern
