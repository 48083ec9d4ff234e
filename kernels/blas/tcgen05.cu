// The kernel behind hgemmsim's cuBLAS on the B200. It is `tcgen05-pairs`, made general:
//
// - TILE_M is 128 for one block or 256 for a pair, and TILE_N is from 16 to 256.
// - INPUT is f16 for both 16-bit types, or e4m3 for both 8-bit floats. The type and the layouts are
//   in the instruction's descriptor, so one loop serves them all.
#include "../blackwell.cuh"
#include "float8.cuh"
#include "wgmma_instructions.cuh"

constexpr bool kIsFloat8 = Element::INPUT == Element::e4m3;
constexpr int kBlocks = TILE_M / kTcgen05Rows, kTileN = TILE_N, kLinesOfB = kTileN / kBlocks;
constexpr int kStages = tcgen05_stages(TILE_M, kTileN), kColumns = 2 * kTileN;
constexpr int kWriters = 4, kProducer = kWriters, kMultiplier = kWriters + 1;  // Warps.
constexpr int kStripColumns = kTileN < 32 ? kTileN : 32;

struct alignas(1024) Stage {
  Line a[kTcgen05Rows], b[kLinesOfB];
};

struct Shared {
  Stage stages[kStages];
  SumStrip<kTcgen05Rows, kStripColumns> strip;
  // `full` and `sums_free` count for a whole pair, in its first block.
  Barrier full[kStages], empty[kStages], sums_ready[2], sums_free[2];
  TensorMemory<kBlocks> sums;
};
static_assert(sizeof(Shared) <= tcgen05_shared_bytes(TILE_M, kTileN));

// Calls visit(turn, batch, row, column) for this block's tiles. Those at work at one time form a
// band of eight rows of tiles, and so share much of A and of B in L2.
template <class Visit>
__device__ void for_each_tile(const Problem& problem, const Schedule& schedule, Visit visit) {
  constexpr unsigned kBand = 8;
  const unsigned in_batch = schedule.down * schedule.across;
  int turn = 0;
#pragma unroll 1
  for (unsigned tile = blockIdx.x / kBlocks; tile < in_batch * problem.batches;
       tile += gridDim.x / kBlocks) {
    const unsigned top = tile % in_batch / (kBand * schedule.across) * kBand;
    const unsigned height = min(kBand, schedule.down - top);
    const unsigned in_band = tile % in_batch - top * schedule.across;
    visit(turn++, tile / in_batch,
          (top + in_band % height) * TILE_M + blockIdx.x % kBlocks * kTcgen05Rows,
          in_band / height * kTileN);
  }
}

// Starts to copy kLines lines of an operand. If they run along K, they are one box, and else one
// for each 64 of them. The maps count in 16-bit elements.
template <int kLines>
__device__ void start_operand_load(Line* to, const CUtensorMap& map, const Matrix& matrix,
                                   int batch, int first, int step, Barrier& landed) {
  const bool is_k_major = matrix.column_stride == 1;
  for (int i = 0; i < (is_k_major ? 1 : kLines / kWgmmaDepth); ++i) {
    asm volatile(
        "{.reg .b32 first; mapa.shared::cluster.u32 first, %5, 0;"
        " cp.async.bulk.tensor.3d.cta_group::%6.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3, %4}], [first];}" ::"r"(shared_address(to + i * kWgmmaDepth)),
        "l"(&map), "r"(is_k_major ? step * kWgmmaDepth : first + i * kWgmmaDepth),
        "r"(is_k_major ? first : step * kWgmmaDepth), "r"(matrix.batch_stride != 0 ? batch : 0),
        "r"(shared_address(&landed)), "n"(kBlocks)
        : "memory");
  }
}

__device__ void produce(Shared& shared, const CUtensorMap& a, const CUtensorMap& b,
                        const Problem& problem, const Schedule& schedule) {
  const int rank = blockIdx.x % kBlocks;
  int slot = 0, lap = 0;
  for_each_tile(problem, schedule, [&](int, int batch, int row, int column) {
#pragma unroll 1
    for (int step = 0; step < schedule.steps_per_split; ++step) {
      Stage& stage = shared.stages[slot];
      Barrier& full = shared.full[slot];
      shared.empty[slot].wait(lap - 1);
      if (rank == 0) full.arrive_and_expect(kBlocks * (kTcgen05Rows + kLinesOfB) * sizeof(Line));
      start_operand_load<kTcgen05Rows>(stage.a, a, problem.a, batch, row, step, full);
      start_operand_load<kLinesOfB>(stage.b, b, problem.b, batch, column + rank * kLinesOfB, step,
                                    full);
      if (++slot == kStages) slot = 0, ++lap;
    }
  });
}

__device__ void start_mma(unsigned sums, uint64_t a, uint64_t b, unsigned form, int add) {
#define TCGEN05_MMA(kind)                                                                       \
  asm volatile("{.reg .pred add; setp.ne.b32 add, %4, 0; tcgen05.mma.cta_group::%5.kind::" kind \
               " [%0], %1, %2, %3, add;}" ::"r"(sums),                                          \
               "l"(a), "l"(b), "r"(form), "r"(add), "n"(kBlocks))
  if constexpr (kIsFloat8)
    TCGEN05_MMA("f8f6f4");
  else
    TCGEN05_MMA("f16");
}

__device__ void multiply(Shared& shared, const Problem& problem, const Schedule& schedule,
                         const Float8Problem& float8, unsigned sums) {
  constexpr uint64_t kVersion = 1ull << 46;
  const auto format = [](Element type) { return type == Element::bf16 || type == Element::e5m2; };
  const bool transposes_a = problem.a.column_stride != 1,
             transposes_b = problem.b.column_stride != 1;
  const unsigned form = 1 << 4 | format(problem.input) << 7 | format(float8.input_b) << 10 |
                        transposes_a << 15 | transposes_b << 16 | kTileN / 8 << 17 |
                        TILE_M / 16 << 24;
  // The next 32 bytes of K are further along a line, or else 16 lines further on.
  const int a_step = transposes_a ? sizeof(Line) : 2, b_step = transposes_b ? sizeof(Line) : 2;
  int slot = 0, lap = 0;
  for_each_tile(problem, schedule, [&](int turn, int, int, int) {
    shared.sums_free[turn % 2].wait(turn / 2 - 1);
#pragma unroll 1
    for (int step = 0; step < schedule.steps_per_split; ++step) {
      const uint64_t a = descriptor_of(shared.stages[slot].a) | kVersion,
                     b = descriptor_of(shared.stages[slot].b) | kVersion;
      shared.full[slot].wait(lap);
      fence_after_sync();
#pragma unroll
      for (int i = 0; i < 4; ++i)
        start_mma(sums + turn % 2 * kTileN, a + i * a_step, b + i * b_step, form,
                  i > 0 || step > 0);
      arrive_after_products<kBlocks>(shared.empty[slot]);
      if (++slot == kStages) slot = 0, ++lap;
    }
    arrive_after_products<kBlocks>(shared.sums_ready[turn % 2]);
  });
}

__device__ void write(Shared& shared, const Problem& problem, const Schedule& schedule,
                      const Float8Problem& float8, unsigned sums) {
  for_each_tile(problem, schedule, [&](int turn, int batch, int row, int column) {
    shared.sums_ready[turn % 2].wait(turn / 2);
    fence_after_sync();
#pragma unroll 1
    for (int first = 0; first < kTileN && column + first < problem.n; first += kStripColumns) {
#pragma unroll
      for (int part = 0; part < kStripColumns; part += 16) {
        float values[16];
        load_sums(sums + turn % 2 * kTileN, first + part, values);
#pragma unroll
        for (int i = 0; i < 16; ++i) shared.strip.columns[part + i][threadIdx.x] = values[i];
      }
      sync_threads_at<32 * kWriters>(1);
      shared.strip.finish<32 * kWriters, kIsFloat8>(problem, float8, batch, threadIdx.x, row,
                                                    column + first);
      sync_threads_at<32 * kWriters>(1);
    }
    fence_before_sync();
    if (threadIdx.x == 0) shared.sums_free[turn % 2].arrive_in_block(0);
  });
}

__device__ void sync_blocks() {
  __syncwarp();
  if constexpr (kBlocks == 1)
    __syncthreads();
  else
    sync_cluster();
}

extern "C" __global__ void __cluster_dims__(kBlocks) __launch_bounds__(kTcgen05Threads, 1)
    KERNEL(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
           const __grid_constant__ Problem problem, const __grid_constant__ Schedule schedule,
           const __grid_constant__ Float8Problem float8) {
  extern __shared__ Shared shared[];
  const int warp = warp_index();
  if (warp == kProducer && is_elected()) {
    for (Barrier& full : shared->full) full.init(1);
    for (Barrier& empty : shared->empty) empty.init(1);
    for (Barrier& ready : shared->sums_ready) ready.init(1);
    for (Barrier& free : shared->sums_free) free.init(kBlocks);
    fence_for_async_units();
  }
  if (warp == kMultiplier) shared->sums.allocate(kColumns);
  sync_blocks();
  const unsigned sums = shared->sums.address;

  if (warp < kWriters) {
    write(*shared, problem, schedule, float8, sums);
  } else if (warp == kProducer) {
    if (is_elected()) produce(*shared, a, b, problem, schedule);
  } else if (blockIdx.x % kBlocks == 0 && is_elected()) {
    multiply(*shared, problem, schedule, float8, sums);
  }
  sync_blocks();
  if (warp == kMultiplier) shared->sums.free(kColumns);
}
