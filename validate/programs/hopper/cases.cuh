// What the cases of rules.cu share.
#pragma once

#include <cuda.h>

#include <functional>
#include <map>
#include <string>

#include "../program.cuh"

using Cases = std::map<std::string, std::function<void()>>;
using Words = std::vector<unsigned>;

/// A device buffer of 4,096 words, which repeats `pattern`.
inline unsigned* buffer_of(const Words& pattern) {
  Words all(4096);
  for (size_t i = 0; i < all.size(); ++i) all[i] = pattern[i % pattern.size()];
  unsigned* buffer = device_array<unsigned>(all.size());
  MUST(cudaMemcpy(buffer, all.data(), 4 * all.size(), cudaMemcpyHostToDevice));
  return buffer;
}

/// Waits for the launch. Prints its error, or else the first `count` words of `result`.
inline void report(const unsigned* result, int count) {
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error != cudaSuccess) return void(std::printf(" error %d", error));
  Words words(count);
  MUST(cudaMemcpy(words.data(), result, 4 * count, cudaMemcpyDeviceToHost));
  std::printf(" ok");
  for (const unsigned word : words) std::printf(" %x", word);
}

__device__ inline unsigned shared_address(const void* place) {
  return __cvta_generic_to_shared(place);
}

__device__ inline void init_and_expect(unsigned barrier, unsigned bytes) {
  asm volatile(
      "mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
      "r"(bytes)
      : "memory");
}

__device__ inline unsigned first_phase_is_over(unsigned barrier) {
  unsigned over;
  asm volatile(
      "{.reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p;}"
      : "=r"(over)
      : "r"(barrier)
      : "memory");
  return over;
}

/// Gives up after some 100 microseconds.
__device__ inline unsigned wait_briefly(unsigned barrier) {
#pragma unroll 1
  for (int i = 0; i < 100 && !first_phase_is_over(barrier); ++i) __nanosleep(1000);
  return first_phase_is_over(barrier);
}
