version: 1
title: Trade spills for warps
start: {input: lessons/spills}
may_change: [REGISTERS]
at_most: {cycles: 25000}
at_least: {warps_per_sm: 40}
