# Two of Volta's cores in each sub-core: a quarter of the rate. Eight (tensor.units: 8) restore it.
version: 1
extends: h100
description: An H100 built from 4x4x4 tensor cores

tensor: {units: 2, m: 4, n: 4, k: 4}
