// Latencies of L1, L2 and DRAM. Lane l is `stride` * l bytes from lane 0, and `data` is zero.
#include "accesses.cuh"

// An iteration is 8 dependent loads, each `span` bytes after the one before; both passes take the
// same path.
#define GLOBAL_LATENCY(access)                                                 \
  BENCHMARK(access##_latency) {                                                \
    unsigned zero = 0;                                                         \
    time_loop(cycles, iterations, [&](int i) {                                 \
      char* next = data + lane() * stride + static_cast<size_t>(i) * 8 * span; \
      repeat<8>([&](int j) { zero = access(next + j * span + zero); });        \
    });                                                                        \
    keep(cycles, zero);                                                        \
  }

GLOBAL_LATENCY(ldg32)
GLOBAL_LATENCY(ldg128)
GLOBAL_LATENCY(l2_load32)

// Does one warp's L1 hit wait behind another's miss? Warp 0 hits, and the others go to L2.
BENCHMARK(hit_under_miss) {
  unsigned zero = 0;
  char* mine = data + warp() * 4096;
  time_loop(cycles, iterations, [&](int) {
    if (warp() == 0) {
      repeat<8>([&](int) { zero = ldg32(mine + zero); });
    } else {
      repeat<8>([&](int) { zero = l2_load32(mine + zero); });
    }
  });
  keep(cycles, zero);
}

// Each warp makes `iterations` dependent loads that are `span` bytes apart, and nobody reads a line
// twice. On cold caches all come from DRAM.
BENCHMARK(first_touch) {
  char* next = data + static_cast<size_t>(warp()) * iterations * span + lane() * stride;
  unsigned zero = 0;
#pragma unroll 1
  for (int i = 0; i < iterations; ++i, next += span) zero = l2_load32(next + zero);
  keep(cycles, zero);
}

// As first_touch, with the hint that a miss is to read its whole line.
BENCHMARK(first_touch_hinted) {
  char* next = data + lane() * stride;
  unsigned zero = 0;
#pragma unroll 1
  for (int i = 0; i < iterations; ++i, next += span)
    asm volatile("ld.global.cg.L2::128B.b32 %0, [%1];" : "=r"(zero) : "l"(next + zero));
  keep(cycles, zero);
}

// A fence for the whole GPU, after a store.
BENCHMARK(fence) {
  time_loop(cycles, iterations, [&](int i) {
    if (span != 0) stg32(data + i * span + lane() * 4);
    __threadfence();
  });
}
