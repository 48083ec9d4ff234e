version: 1
title: Unroll within a budget of registers
start: {input: lessons/dot}
may_change: [UNROLL]
at_most: {cycles: 25000, registers: 28}
