source: copies.cu
kernel: tensor_loads
params: {ROW: 64, SWIZZLE: 0, STEP: 1, X: 8, Y: 1, Z: 1, OFFSET: 0}
grid: 5
block: 64
buffers:
  pattern: {type: f16, shape: 4096, init: random, seed: 1}
  in: {type: f16, shape: 32768, init: random, seed: 2}
  out: {type: u32, shape: [5, 2048]}
tensor_maps:
  m1: {buffer: in, shape: [100], box: [ROW], swizzle: SWIZZLE}
  m2: {buffer: in, offset: 24, shape: [11, 100], strides: [120, 1], box: [8, ROW],
       element_strides: [STEP, 1], swizzle: SWIZZLE, fill: nan}
  m3: {buffer: in, shape: [4, 7, 104], box: [3, 4, ROW], element_strides: [STEP, 1, 1],
       swizzle: SWIZZLE}
  m4: {buffer: in, shape: [3, 4, 7, 96], strides: [104, 2400, 320, 1], box: [2, 3, 4, ROW],
       element_strides: [1, 1, STEP, 1], swizzle: SWIZZLE, fill: nan}
  m5: {buffer: in, shape: [3, 3, 4, 7, 104], box: [2, 2, 3, 4, ROW], swizzle: SWIZZLE}
args:
  - - [[X, Y, Z, Z, Z], OFFSET]
    - [m1, m2, m3, m4, m5]
    - - 2 * ROW
      - 2 * ROW * ((7 + STEP) / STEP)
      - 2 * ROW * 4 * ((2 + STEP) / STEP)
      - 2 * ROW * 6 * ((3 + STEP) / STEP)
      - 2 * ROW * 48
  - pattern
  - out
