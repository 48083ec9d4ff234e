// What a kernel needs to give its warps different jobs.
#pragma once

__device__ inline int warp_index() { return __shfl_sync(~0u, threadIdx.x / 32, 0); }

// True in one lane of the warp. Unlike a test of the lane's number, it lets the compiler use
// uniform registers.
__device__ inline bool is_elected() {
  unsigned elected;
  asm volatile("{.reg .pred p; elect.sync _|p, ~0; selp.u32 %0, 1, 0, p;}" : "=r"(elected));
  return elected;
}
