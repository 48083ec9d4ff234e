# One core of the A100's shape in place of two of 4x4x4: twice the multiply-adds a cycle.
version: 1
extends: v100
description: A V100 with 8x4x8 tensor cores

tensor: {units: 1, m: 8, n: 4, k: 8}
