# The slices and their rate stay; each holds half as much.
version: 1
extends: h100
description: An H100 with half the L2

l2.size: 0.5x
