# A wavefront carries 256 bytes. Only accesses of 8 or 16 bytes a lane, ldmatrix and wgmma can fill it.
version: 1
extends: h100
description: An H100 with 64 banks of shared memory

shared.banks: 64
