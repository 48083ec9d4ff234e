// Hopper's copy engine and wgmma in steady state, apart and together, and reads that merge.
#include "../../kernels/hopper.cuh"
#include "timer.cuh"

constexpr int kStages = 4, kStageBytes = 16384;

struct Tiles {
  Panel a, b[4];
  char stages[kStages][kStageBytes];
  Barrier landed[kStages];
};
extern __shared__ Tiles tiles[];

// One thread keeps all stages in flight, and copies `count` of them from `span` bytes.
__device__ void copy_stages(const char* from, int span, int first, int count) {
  for (int i = 0; i < count + kStages; ++i) {
    const int stage = (first + i) % kStages;
    Barrier& landed = tiles->landed[stage];
    if (i >= kStages) landed.wait((first + i) / kStages - 1);
    if (i >= count) continue;
    landed.arrive_and_expect(kStageBytes);
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(shared_address(tiles->stages[stage])),
        "l"(from + (i * kStageBytes & (span - 1))), "n"(kStageBytes), "r"(shared_address(&landed))
        : "memory");
  }
}

// Warp 0 copies `stride` stages an iteration; runs of `group` blocks read the same addresses. In an
// iteration, each further warpgroup does four wgmma and waits for the four before them.
template <int kColumns>
__device__ void copy_and_multiply(unsigned* cycles, const char* data, int iterations, int stride,
                                  int span, int group) {
  for (int i = threadIdx.x; i < 5 * sizeof(Panel) / 16; i += blockDim.x)
    reinterpret_cast<uint4*>(tiles)[i] = reinterpret_cast<const uint4*>(data)[i];
  if (threadIdx.x < kStages) tiles->landed[threadIdx.x].init(1);
  fence_for_async_units();
  const bool multiplies = warpgroup_index() > 0;
  const int count = iterations * stride;
  int copied = 0;
  time_loop(cycles, 1, [&](int) {
    if (multiplies) {
      Sums<kColumns> sums;
      for (int i = 0; i < iterations; ++i) {
        sums.start_product(tiles->a, tiles->b, i == 0);
        sums.template wait<1>();
      }
      sums.template wait<0>();
      keep(cycles, __float_as_uint(sums.values[0]));
    } else if (threadIdx.x == 0 && count > 0) {
      copy_stages(data + blockIdx.x / group * span, span, copied, count);
      copied += count;
    }
    __syncwarp();
  });
}

BENCHMARK(stream_n128) { copy_and_multiply<128>(cycles, data, iterations, stride, span, group); }
BENCHMARK(stream_n256) { copy_and_multiply<256>(cycles, data, iterations, stride, span, group); }

// All blocks of a cluster read the same lines, each `stride` cycles after the one before.
BENCHMARK(read_in_turn) {
  unsigned total = 0;
#pragma unroll 1
  for (int i = 0; i < iterations; ++i) {
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
    const unsigned start = clock();
    while (static_cast<unsigned>(clock()) - start < blockIdx.x * stride) {
    }
    total += __ldcg(reinterpret_cast<unsigned*>(data) + i * blockDim.x + threadIdx.x);
    keep(cycles, total);
  }
}
