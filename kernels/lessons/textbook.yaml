version: 1
description: The nested branches of a textbook, written in PTX
source: textbook.ptx
params: {THREADS: 4}
grid: [1]
block: [THREADS]
buffers:
  output: {type: u32, shape: [THREADS]}
args: [output]
