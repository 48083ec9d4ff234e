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

__device__ void start_copy(int stage, const char* from, int bytes) {
  Barrier& landed = tiles->landed[stage];
  landed.arrive_and_expect(bytes);
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(tiles->stages[stage])),
      "l"(from), "r"(bytes), "r"(shared_address(&landed))
      : "memory");
}

// One thread keeps all stages in flight, and copies `count` of them from `span` bytes.
__device__ void copy_stages(const char* from, int span, int first, int count) {
  for (int i = 0; i < count + kStages; ++i) {
    const int stage = (first + i) % kStages;
    if (i >= kStages) tiles->landed[stage].wait((first + i) / kStages - 1);
    if (i < count) start_copy(stage, from + (i * kStageBytes & (span - 1)), kStageBytes);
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

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
BENCHMARK(stream_n128) { copy_and_multiply<128>(cycles, data, iterations, stride, span, group); }
BENCHMARK(stream_n256) { copy_and_multiply<256>(cycles, data, iterations, stride, span, group); }
#endif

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

// Waits of whole warps. Unlike a lane that waits alone, they wake as soon as the phase ends.
BENCHMARK(wait_for_ended_phase) {
  Barrier& barrier = tiles->landed[0];
  if (threadIdx.x == 0) barrier.init(1);
  time_loop(cycles, iterations, [&](int) { repeat<8>([&](int) { barrier.wait(-1); }); });
}

BENCHMARK(warps_take_turns) {
  if (threadIdx.x < 2) tiles->landed[threadIdx.x].init(32);
  const int own = threadIdx.x / 32;
  time_loop(cycles, iterations, [&](int i) {
    tiles->landed[own].wait(i - own);
    tiles->landed[own ^ 1].arrive();
  });
}

// One bulk copy of `stride` bytes at a time, by a warp's only live lane.
BENCHMARK(copy_latency) {
  if (threadIdx.x != 0) return;
  Barrier& landed = tiles->landed[0];
  landed.init(1);
  fence_for_async_units();
  time_loop(cycles, iterations, [&](int i) {
    start_copy(0, data + i * stride, stride);
    landed.wait(i);
  });
}

// As copy_latency, with a try_wait before the copy that it waits for. The warp goes on to the copy,
// since it needs the result only afterwards.
BENCHMARK(look_ahead) {
  if (threadIdx.x != 0) return;
  Barrier& landed = tiles->landed[0];
  landed.init(1);
  fence_for_async_units();
  time_loop(cycles, iterations, [&](int i) {
    asm volatile(
        "{.reg .pred done; mbarrier.try_wait.parity.shared.b64 done, [%0], %1;"
        " mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;"
        " cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%2], [%3], 128, [%0];"
        " @done st.shared.u32 [%2 + 128], %1;}" ::"r"(shared_address(&landed)),
        "r"(i % 2), "r"(shared_address(tiles->stages)), "l"(data + i * stride)
        : "memory");
    landed.wait(i);
  });
}

// Every block of a cluster loads 16 bytes a lane from the next block's shared memory.
BENCHMARK(remote_loads) {
  unsigned address = shared_address(tiles) + threadIdx.x * 16, total = 0;
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"((blockIdx.x + 1) % gridDim.x));
  sync_cluster();
  time_loop(cycles, iterations, [&](int) {
    repeat<8>([&](int j) {
      unsigned word;
      asm volatile("{.reg .b32 x, y, z; ld.volatile.shared::cluster.v4.b32 {x, y, z, %0}, [%1];}"
                   : "=r"(word)
                   : "r"(address + j * 8192));
      total |= word;
    });
  });
  keep(cycles, total);
  sync_cluster();
}
