version: 1
title: Give an H100 the V100's bits
start: {input: lessons/tile-f32, params: {K: 64}, checks: values}
may_change: [tensor.products_per_sum, tensor.fraction_bits]
same_output_as: {tensor.products_per_sum: 4, tensor.fraction_bits: 23}
