version: 1
title: The longest f16 sum within 0.1%
start: {input: lessons/tile-f16, params: {K: 4096}, checks: values}
may_change: [K]
at_most: {relative_error: 0.001}
at_least: {multiply_adds: 131072}
