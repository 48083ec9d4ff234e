// What all microbenchmarks share. Each leaves the cycles that a warp spent in its timed loop in
// cycles[warp], so a GPU and the simulator can be compared without a profiler.
#pragma once

#define BENCHMARK(name)                                                                     \
  extern "C" __global__ void name(unsigned* cycles, char* data, int iterations, int stride, \
                                  int span, int group)

__device__ inline unsigned lane() { return threadIdx.x % 32; }
__device__ inline unsigned warp() { return (blockIdx.x * blockDim.x + threadIdx.x) / 32; }

// Runs `body` twice `iterations` times, and times the second pass, when the caches are warm.
template <class Body>
__device__ void time_loop(unsigned* cycles, int iterations, Body body) {
  unsigned start = 0;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    __syncthreads();
    start = clock();
#pragma unroll 1
    for (int i = 0; i < iterations; ++i) body(i);
  }
  cycles[warp()] = clock() - start;
}

// Makes a value needed, so that the work behind it is not compiled away.
__device__ inline void keep(unsigned* cycles, unsigned value) {
  if (value == 0x9e3779b9) cycles[0] = value;
}

template <int kCount, class Step>
__device__ void repeat(Step step) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) step(i);
}
