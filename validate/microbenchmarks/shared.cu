// Rates and latencies of shared memory. An iteration is 8 accesses, in which lane l is `stride` * l
// bytes from lane 0.
#include "accesses.cuh"

#define SHARED_RATE(access)                                               \
  BENCHMARK(access##_rate) {                                              \
    clear_tile();                                                         \
    unsigned total = 0;                                                   \
    time_loop(cycles, iterations, [&](int i) {                            \
      const unsigned first = tile_address() + lane() * stride + i * span; \
      repeat<8>([&](int j) { total |= access(first + j * 4096); });       \
    });                                                                   \
    keep(cycles, total);                                                  \
  }
#define SHARED_LATENCY(access)                                                    \
  BENCHMARK(access##_latency) {                                                   \
    clear_tile();                                                                 \
    unsigned address = tile_address() + lane() * stride;                          \
    time_loop(cycles, iterations,                                                 \
              [&](int) { repeat<8>([&](int) { address += access(address); }); }); \
    keep(cycles, address);                                                        \
  }

SHARED_RATE(lds32)
SHARED_RATE(lds64)
SHARED_RATE(lds128)
SHARED_RATE(ldsm1)
SHARED_RATE(ldsm4)
SHARED_RATE(sts32)
SHARED_RATE(sts128)
SHARED_LATENCY(lds32)
SHARED_LATENCY(lds64)
SHARED_LATENCY(lds128)
SHARED_LATENCY(ldsm1)
SHARED_LATENCY(ldsm4)

// The time to issue 64 conflicting stores shows where the queues fill.
BENCHMARK(queue_depth) {
  unsigned times[64];
  for (int pass = 0; pass < iterations; ++pass) {
    __syncthreads();
    repeat<64>([&](int j) {
      sts32(tile_address() + lane() * stride);
      times[j] = clock();
    });
    repeat<64>([&](int j) { cycles[warp() * 64 + j] = times[j] - times[0]; });
    __nanosleep(10000);
  }
}
