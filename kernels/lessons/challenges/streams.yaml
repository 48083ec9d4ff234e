version: 1
title: Overlap the copies
start: {input: lessons/schedules/overlap, params: {N: 1048576, PINNED: 0}}
may_change: [CHUNKS, STREAMS, PINNED]
at_most: {time_us: 250}
