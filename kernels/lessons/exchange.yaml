version: 1
description: The two sides of a branch exchange values, written in PTX
source: exchange.ptx
grid: [1]
block: [4]
buffers:
  output: {type: u32, shape: [4]}
args: [output]
