version: 1
title: Mend a race in PTX
start: {input: lessons/reverse, params: {WAIT: 0}, isa: ptx, checks: races}
may_change: [code]
same_output_as: {WAIT: 1}
