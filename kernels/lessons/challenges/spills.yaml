version: 1
title: Trade spills for warps
start: {input: lessons/spills, params: {ROUNDS: 4}}
may_change: [REGISTERS]
at_most: {cycles: 11000}
at_least: {warps_per_sm: 40}
