#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "tests/sass/operations/inputs.hpp"

// The CUDA release, such as 1205 for 12.5, whose instructions the kernels may use.
#ifndef CUDA_RELEASE
#define CUDA_RELEASE (100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__)
#endif

using namespace hgemmsim::operations;
using U = unsigned;
using L = unsigned long long;
using S = long long;

/// Appends values to a thread's results. Result i of thread t is word i * kThreads + t.
struct Results {
  U* next;

  template <class... T>
  __device__ void operator()(T... values) {
    (append(values), ...);
  }

  template <class T>
  __device__ void append(T value) {
    U words[(sizeof value + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    for (const U word : words) *next = word, next += kThreads;
  }
};

template <class T, class From>
__device__ T as(From bits) {
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/// Defines a kernel. Its body sees the thread's number t, its words a, b and c, and put().
#define KERNEL(name)                                                                     \
  __device__ __forceinline__ void name##_body(const U*, U*, int, U, U, U, Results);      \
  extern "C" __global__ void name(const U* in, U* out) {                                 \
    const int t = blockIdx.x * blockDim.x + threadIdx.x;                                 \
    name##_body(in, out, t, in[t], in[kThreads + t], in[2 * kThreads + t], {out + t});   \
  }                                                                                      \
  __device__ __forceinline__ void name##_body(const U* in, U* out, int t, U a, U b, U c, \
                                              Results put)

/// Puts the word that a piece of PTX leaves in %0, given a, b and c as %1, %2 and %3.
#define PUT_PTX(text)                                                    \
  {                                                                      \
    U result;                                                            \
    asm volatile("{" text ";}" : "=r"(result) : "r"(a), "r"(b), "r"(c)); \
    put(result);                                                         \
  }
