// What each variant of a CUDA source is called with.
#pragma once

#include <cuda_fp16.h>

// For a product, A is M x K, B is K x N or N x K, and C is M x N. All are row-major.
struct Problem {
  void *a, *b, *c;
  int m, n, k;
};

constexpr __host__ __device__ unsigned tiles(int extent, int tile) {
  return (extent + tile - 1) / tile;
}

// Returns CUDA's error.
template <class A, class B, class C>
int start(void (*kernel)(const A*, const B*, C*, int, int, int), dim3 grid, dim3 block,
          const Problem& p, int shared_bytes = 0) {
  if (shared_bytes > 0)
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  kernel<<<grid, block, shared_bytes>>>(static_cast<A*>(p.a), static_cast<B*>(p.b),
                                        static_cast<C*>(p.c), p.m, p.n, p.k);
  return cudaGetLastError();
}
