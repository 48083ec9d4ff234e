version: 1
title: Remove a branch by predication
start: {input: lessons/textbook, isa: as-written, checks: races}
may_change: [code]
same_output_as: {}
at_most: {splits: 1}
