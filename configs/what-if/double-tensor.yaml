# The operands must arrive twice as fast too, or mma.sync would gain nothing.
version: 1
extends: h100
description: An H100 with twice the tensor rate

tensor:
  units: 2x
  operand_bytes_per_cycle: 2x
