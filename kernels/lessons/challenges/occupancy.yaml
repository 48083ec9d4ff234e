version: 1
title: Hide the latency with little room
start: {input: lessons/copy, params: {SHARED: 100000}}
may_change: [THREADS]
at_most: {cycles: 12500}
