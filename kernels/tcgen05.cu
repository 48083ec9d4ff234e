// Rung 14, for the B200. C = A * B with the sums in tensor memory.
//
// One thread starts the copies, and one thread issues all the products: tcgen05.mma needs no
// warpgroup, since the sums are not in anyone's registers. Its commit frees each stage of the ring
// when the tensor cores have read it. At the end, four warps fetch the sums and write C.
//
// Look for: a main loop of very few instructions, and tensor cores that idle while C is written.
#include "blackwell.cuh"

constexpr int kTileM = 128, kTileN = 256, kTileK = Panel::kSide, kStages = 4;
constexpr int kPanelsOfA = kTileM / Panel::kSide, kPanelsOfB = kTileN / Panel::kSide;

struct Stage {
  Panel a[kPanelsOfA], b[kPanelsOfB];
};

struct Ring {
  Stage stages[kStages];
  Barrier full[kStages], empty[kStages], done;
  TensorMemory<1> sums;
};

__device__ void produce(Ring& ring, const CUtensorMap& a, const CUtensorMap& b, int row, int column,
                        int steps) {
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const int slot = step % kStages;
    Stage& stage = ring.stages[slot];
    ring.empty[slot].wait(step / kStages - 1);
    ring.full[slot].arrive_and_expect(sizeof stage);
    for (int i = 0; i < kPanelsOfA; ++i)
      stage.a[i].start_load(a, row + i * Panel::kSide, step * kTileK, ring.full[slot]);
    for (int i = 0; i < kPanelsOfB; ++i)
      stage.b[i].start_load(b, step * kTileK, column + i * Panel::kSide, ring.full[slot]);
  }
}

__device__ void multiply(Ring& ring, unsigned sums, int steps) {
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const int slot = step % kStages;
    ring.full[slot].wait(step / kStages);
    fence_after_sync();
    start_product<1, kTileN>(sums, ring.stages[slot].a, ring.stages[slot].b, step == 0);
    arrive_after_products<1>(ring.empty[slot]);
  }
  arrive_after_products<1>(ring.done);
}

extern "C" __global__ void __launch_bounds__(kTileM)
    tcgen05(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
            half* __restrict__ c, int m, int n, int k) {
  extern __shared__ Ring ring[];
  const int row = blockIdx.y * kTileM, column = blockIdx.x * kTileN;
  const int warp = warp_index(), steps = (k + kTileK - 1) / kTileK;

  if (warp == 0 && is_elected()) {
    for (Barrier& full : ring->full) full.init(1);
    for (Barrier& empty : ring->empty) empty.init(1);
    ring->done.init(1);
    fence_for_async_units();
  }
  if (warp == 1) ring->sums.allocate(kTileN);
  __syncthreads();
  const unsigned sums = ring->sums.address;

  if (warp == 0 && is_elected()) produce(*ring, a, b, row, column, steps);
  if (warp == 1 && is_elected()) multiply(*ring, sums, steps);
  __syncwarp();
  ring->done.wait(0);
  fence_after_sync();

  const int own_row = row + threadIdx.x;
#pragma unroll 4
  for (int across = 0; across < kTileN; across += 16) {
    uint4 chunks[2];
    load_halves(sums, across, chunks);
    for (int i = 0; i < 2; ++i) {
      const int own_column = column + across + 8 * i;
      if (own_row < m && own_column < n)
        *reinterpret_cast<uint4*>(c + own_row * n + own_column) = chunks[i];
    }
  }
  fence_before_sync();
  __syncthreads();
  if (warp == 1) ring->sums.free(kTileN);
}
