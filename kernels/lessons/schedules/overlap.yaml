version: 1
description: Copies floats in, works on them and copies them out, in CHUNKS pieces on STREAMS streams
params: {N: 1048576, CHUNKS: 8, STREAMS: 1, PINNED: 1}
repeat: CHUNKS
steps:
  - {copy: to_device, bytes: 4 * N / CHUNKS, pinned: PINNED, stream: I % STREAMS}
  - {kernel: lessons/copy, params: {N: N / CHUNKS, THREADS: 1024}, stream: I % STREAMS}
  - {copy: from_device, bytes: 4 * N / CHUNKS, pinned: PINNED, stream: I % STREAMS}
