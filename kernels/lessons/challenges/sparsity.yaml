version: 1
title: Find the metadata
start: {input: lessons/two-of-four, params: {SPARSE: 1, ROUNDS: 1}, checks: values}
may_change: [METADATA]
same_output_as: {METADATA: 13}
