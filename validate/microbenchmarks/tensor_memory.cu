// The latency and the rate of tcgen05.mma with A in shared memory: one product, or 64, before each
// commit and wait. A product has 128 rows for each block, and `span` columns.
#include "../../kernels/blackwell.cuh"
#include "timer.cuh"

template <int kBlocks, int kGroup>
__device__ void time_products(unsigned* cycles, int iterations, int columns) {
  extern __shared__ Panel panels[];
  __shared__ TensorMemory<kBlocks> sums;
  __shared__ Barrier done;
  for (int i = threadIdx.x; i < 4 * sizeof(Panel) / 16; i += blockDim.x)
    reinterpret_cast<uint4*>(panels)[i] = {};
  if (threadIdx.x == 0) done.init(1);
  sums.allocate(256);
  fence_for_async_units();
  sync_cluster();
  const unsigned address = sums.address, form = 1 << 4 | columns / 8 << 17 | kBlocks * 8 << 24;
  const unsigned long long matrix = panels->descriptor(0, 0) | 1ull << 46;
  int phase = 0;
  time_loop(cycles, iterations, [&](int) {
    if (blockIdx.x == 0 && is_elected()) {
#pragma unroll
      for (int i = 0; i < kGroup; ++i) {
        asm volatile("tcgen05.mma.cta_group::%3.kind::f16 [%0], %1, %1, %2, 0;" ::"r"(address),
                     "l"(matrix), "r"(form), "n"(kBlocks));
      }
      arrive_after_products<kBlocks>(done);
    }
    __syncwarp();
    done.wait(phase++);
  });
  sync_cluster();
  sums.free(256);
}

BENCHMARK(product_latency) { time_products<1, 1>(cycles, iterations, span); }
BENCHMARK(product_rate) { time_products<1, 64>(cycles, iterations, span); }
BENCHMARK(pair_latency) { time_products<2, 1>(cycles, iterations, span); }
BENCHMARK(pair_rate) { time_products<2, 64>(cycles, iterations, span); }
