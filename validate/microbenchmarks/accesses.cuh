// One memory instruction each. A load returns its last word, and a store 0.
#pragma once

#include "timer.cuh"

__shared__ uint4 tile[2560];
__device__ unsigned tile_address() { return __cvta_generic_to_shared(tile); }

#define LOAD(name, text, Address, constraint)                                                     \
  __device__ unsigned name(Address address) {                                                     \
    unsigned value;                                                                               \
    asm volatile("{.reg .b32 x, y, z; " text "}" : "=r"(value) : constraint(address) : "memory"); \
    return value;                                                                                 \
  }
LOAD(lds32, "ld.volatile.shared.b32 %0, [%1];", unsigned, "r")
LOAD(lds64, "ld.volatile.shared.v2.b32 {x, %0}, [%1];", unsigned, "r")
LOAD(lds128, "ld.volatile.shared.v4.b32 {x, y, z, %0}, [%1];", unsigned, "r")
LOAD(ldsm1, "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];", unsigned, "r")
LOAD(ldsm4, "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {x, y, z, %0}, [%1];", unsigned, "r")
LOAD(ldg32, "ld.global.ca.b32 %0, [%1];", char*, "l")
LOAD(ldg128,
     "ld.global.ca.v4.b32 {x, y, z, %0}, [%1]; lop3.b32 x, x, y, z, 0xfe; or.b32 %0, %0, x;", char*,
     "l")
LOAD(l2_load32, "ld.global.cg.b32 %0, [%1];", char*, "l")
LOAD(l2_load128,
     "ld.global.cg.v4.b32 {x, y, z, %0}, [%1]; lop3.b32 x, x, y, z, 0xfe; or.b32 %0, %0, x;", char*,
     "l")

#define STORE(name, text, Address, constraint)                         \
  __device__ unsigned name(Address address) {                          \
    asm volatile(text ::constraint(address), "r"(~lane()) : "memory"); \
    return 0;                                                          \
  }
STORE(sts32, "st.volatile.shared.b32 [%0], %1;", unsigned, "r")
STORE(sts128, "st.volatile.shared.v4.b32 [%0], {%1, %1, %1, %1};", unsigned, "r")
STORE(stg32, "st.global.b32 [%0], %1;", char*, "l")
STORE(stg64, "st.global.v2.b32 [%0], {%1, %1};", char*, "l")
STORE(stg128, "st.global.v4.b32 [%0], {%1, %1, %1, %1};", char*, "l")

__device__ unsigned copy128(char* address) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(tile_address() + threadIdx.x * 16),
               "l"(address)
               : "memory");
  return 0;
}

__device__ void clear_tile() {
  for (int i = threadIdx.x; i < sizeof tile / sizeof *tile; i += blockDim.x) tile[i] = {};
}
