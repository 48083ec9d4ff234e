// Jump tables, calls, stacks, and every kind of address.
#include <cassert>
#include <cstdio>

#include "results.cuh"

__constant__ float kWeights[8] = {1, -2, 0.5, 3, 7, -0.25, 9, 11};
__constant__ signed char kSteps[5] = {-3, 1, 4, -1, 5};
__device__ U primes[6] = {2, 3, 5, 7, 11, 13};
__device__ U* second_prime = primes + 1;
__device__ U mailbox[kThreads];

#define CASE(n)                                    \
  case n:                                          \
    a = in[(a * (n + 3) + n) % kThreads] >> n % 5; \
    if (n % 3 != 0) break;

KERNEL(jump_tables) {
  for (int round = 0; round < 2 + (c & 1); ++round, b >>= 4) {
    switch (b & 15) {
      // clang-format off
      CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6)
      CASE(7) CASE(8) CASE(9) CASE(10) CASE(11) CASE(12) CASE(13)
      // clang-format on
    }
  }
  put(a, __shfl_xor_sync(~0U, a, 1));
  PUT_PTX(
      ".reg .u32 i; rem.u32 i, %3, 3; mov.u32 %0, %1; cases: .branchtargets x, y, z;"
      "brx.idx i, cases; x: add.u32 %0, %0, 5; y: mul.lo.u32 %0, %0, %2; z: not.b32 %0, %0");
  c = blockIdx.x;
  PUT_PTX(
      ".reg .u32 i; rem.u32 i, %3, 3; mov.u32 %0, %1; cases: .branchtargets x, y, z;"
      "brx.idx.uni i, cases; x: add.u32 %0, %0, 5; y: mul.lo.u32 %0, %0, %2; z: not.b32 %0, %0");
}

struct Triple {
  U values[3];
};

__device__ __noinline__ U collatz(U n) {
  U steps = 0;
  for (; n > 1; ++steps) n = n % 2 != 0 ? 3 * n + 1 : n / 2;
  return steps;
}

__device__ __noinline__ Triple rotate(Triple in, U by) {
  Triple out;
  for (U i = 0; i < 3; ++i) out.values[i] = in.values[(i + by) % 3] + collatz(by % 16);
  return out;
}

__device__ __noinline__ U warp_sum(U value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

KERNEL(calls) {
  put(collatz(a % 32), b % 2 != 0 ? collatz(c % 8) : 7, rotate({a, b, c}, c >> 8), warp_sum(a));
}

__device__ __noinline__ U fibonacci(U n, U seed) {
  return n < 2 ? seed + n : fibonacci(n - 1, seed) * 3 + fibonacci(n - 2, seed ^ n);
}

KERNEL(recursion) { put(fibonacci(a % 6, b)); }

__device__ U twice(U x) { return 2 * x; }
__device__ U square(U x) { return x * x; }
__device__ U (*operations[3])(U) = {twice, square, collatz};

KERNEL(function_pointers) { put(operations[a % 3](b % 16), (c % 2 != 0 ? twice : square)(a)); }

KERNEL(diagnostics) {
  assert(blockDim.x == kBlockThreads);
  if (t == kThreads - 1) printf("thread %d has %u and %f\n", t, a, 0.5);
  if (t >= kThreads) __trap();
  put(a + b);
}

__device__ __noinline__ U exchange(U* place, U value) {
  const U old = *place;
  *place = value;
  return old + (__isShared(place) ? 1 : 0) + (__isLocal(place) ? 2 : 0) +
         (__isGlobal(place) ? 4 : 0);
}

__device__ __noinline__ float add_anywhere(float* place, float value) {
  return atomicAdd(place, value);
}

KERNEL(generic_addresses) {
  __shared__ U tile[kBlockThreads];
  U own[4] = {a, b, c, 5};
  tile[threadIdx.x] = b;
  mailbox[t] = c;
  U* const places[3] = {own + b % 4, tile + threadIdx.x, mailbox + t};
  put(exchange(places[a % 3], 99), own[c % 4]);
  U* const outside = places[1 + c % 2];
  put(atomicAdd(outside, 3), atomicCAS(outside, 102, a), atomicExch(outside, as<U>(1.5F)));
  put(add_anywhere(reinterpret_cast<float*>(outside), 2), tile[threadIdx.x], mailbox[t]);
}

KERNEL(variables) {
  const short local_table[7] = {3, -1, 4, -1, 5, -9, 2};
  put(kWeights[a % 8], kWeights[blockIdx.x % 8], kSteps[b % 5], kSteps[3], primes[c % 6]);
  put(*second_prime, local_table[a % 7], "classroom"[b % 9]);
  const float* either = a % 2 != 0 ? kWeights : reinterpret_cast<const float*>(in);
  put(either[b % 8]);
}

KERNEL(spills) {
  U values[40];
#pragma unroll
  for (int i = 0; i < 40; ++i) values[i] = in[(t + 97 * i) % kThreads];
  for (U round = 0; round < 1 + a % 3; ++round) {
#pragma unroll
    for (int i = 0; i < 40; ++i) values[i] = values[i] * values[(i + 7) % 40] + b;
  }
  unsigned char counts[16] = {};
#pragma unroll
  for (const U value : values) ++counts[value >> 28];
  put(values[0], values[39], counts[b % 16], counts[c % 16]);
}

KERNEL(cache_hints) {
  const uint4* vectors = reinterpret_cast<const uint4*>(in);
  put(__ldg(vectors + t / 4), __ldcs(in + t), __ldcg(in + t), __ldca(in + t), __ldlu(in + t),
      __ldcv(in + t));
  asm volatile("prefetch.global.L2 [%0];" ::"l"(in + t));
  asm volatile("prefetch.global.L1 [%0];" ::"l"(in + t));
  asm volatile("ld.global.nc.L1::no_allocate.L2::128B.u32 %0, [%1];" : "=r"(b) : "l"(in + t));
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{.reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy, 1.0;"
      "ld.global.L2::cache_hint.u32 %0, [%1], policy;}"
      : "=r"(b)
      : "l"(in + t));
#endif
  put(b);
  __stcs(put.next, a);
  __stcg(put.next + kThreads, b);
  __stwt(put.next + 2 * kThreads, c);
}

KERNEL(special_registers) {
  PUT_PTX("mov.u32 %0, %%laneid");
  PUT_PTX("mov.u32 %0, %%lanemask_le");
  PUT_PTX("mov.u32 %0, %%dynamic_smem_size");
  // Of these, only the range is the same on every run.
  PUT_PTX("mov.u32 %0, %%warpid; set.lt.u32.u32 %0, %0, 64");
  PUT_PTX(".reg .u32 n; mov.u32 n, %%nsmid; mov.u32 %0, %%smid; set.lt.u32.u32 %0, %0, n");
  PUT_PTX(
      ".reg .u64 x, y; mov.u64 x, %%globaltimer; mov.u64 y, %%globaltimer; set.le.u32.u64 %0, x, "
      "y");
  const S start = clock64();
  __nanosleep(20);
  put(clock64() >= start, gridDim.x * blockDim.y, warpSize);
}
