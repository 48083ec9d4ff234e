version: 1
description: Is twice the tensor rate worth having without more shared-memory bandwidth?
kernels: [mma-pipelined, wgmma, persistent]
shapes: [2048x2048x1024]
warm: true
vary:
  tensor.units+tensor.operand_bytes_per_cycle: [1x, 2x]
  shared.banks: [32, 64]
# Made-up areas, to show the form: an SM is 1, a tensor core 0.05 of it and a bank 0.004.
cost: sm.count + sm.count * 4 * tensor.units * 0.05 + sm.count * shared.banks * 0.004
