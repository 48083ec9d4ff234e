// Rung 9. C = A * B with the instructions beneath WMMA, as libraries write it for Ampere.
//
// - cp.async copies from global to shared memory without passing through registers, so several
//   tiles can be on their way while one is multiplied.
// - A swizzle permutes the 16-byte chunks of each row. It avoids bank conflicts as padding does,
//   but wastes no memory and keeps rows aligned.
// - ldmatrix and mma.sync have a documented layout. A warp keeps 64 x 64 of C, so eight loads feed
//   32 products, and it loads the next operands while the tensor core works on these.
//
// Look for: the tensor cores as the busiest unit, with no bank conflicts, from very few warps.
#include <cuda_fp16.h>

#ifdef TILE_M  // configs/what-if/kernels/tunable-mma.yaml sets all four.
constexpr int kTileM = TILE_M, kTileN = TILE_N, kTileK = TILE_K, kStages = STAGES;
#else
constexpr int kTileM = 128, kTileN = 128, kTileK = 64, kStages = 3;
#endif
constexpr int kWarpTile = 64;
constexpr int kThreads = (kTileM / kWarpTile) * (kTileN / kWarpTile) * 32;
constexpr int kSlices = kTileK / 16;  // One mma.sync covers 16 of K.

// A row-major tile of halves in shared memory, in chunks of 16 bytes.
template <int kRows, int kColumns>
struct SwizzledTile {
  static constexpr int kChunks = kColumns / 8;  // In a row.
  static constexpr int kBytes = kRows * kColumns * 2;
  static_assert(kChunks % 8 == 0, "a row must cover all 32 banks");

  // The same chunk of eight successive rows lands in eight different groups of banks.
  static __device__ unsigned offset(unsigned row, unsigned chunk) {
    return (row * kChunks + (chunk ^ row % 8)) * 16;
  }

  // Starts this thread's share of a copy from global memory to shared address `to`.
  static __device__ void start_copy(unsigned to, const half* from, int pitch) {
    constexpr int kRowsAPass = kThreads / kChunks;
    const unsigned row = threadIdx.x / kChunks, chunk = threadIdx.x % kChunks;
    to += offset(row, chunk);
    from += row * pitch + chunk * 8;
#pragma unroll
    for (int first = 0; first < kRows; first += kRowsAPass) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + offset(first, 0)),
                   "l"(from + first * pitch));
    }
    static_assert(kRowsAPass % 8 == 0, "every pass must have the same swizzle");
  }
};

using TileA = SwizzledTile<kTileM, kTileK>;
using TileB = SwizzledTile<kTileK, kTileN>;
using TileC = SwizzledTile<kTileM, kTileN>;
constexpr int kStageBytes = TileA::kBytes + TileB::kBytes;

// A warp's operands for one slice of K: four 16 x 16 pieces of A, and four of B.
struct Operands {
  unsigned a[4][4], b[4][4];

  // Each lane gives the address of one row of one of a piece's four 8 x 8 matrices.
  __device__ void load(unsigned stage, int slice, int warp_row, int warp_column) {
    const unsigned row = threadIdx.x % 16, chunk = threadIdx.x / 16 % 2;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(a[i][0]), "=r"(a[i][1]), "=r"(a[i][2]), "=r"(a[i][3])
                   : "r"(stage + TileA::offset(warp_row + row, slice * 2 + chunk) +
                         TileA::offset(i * 16, 0)));
      // mma.sync wants B by columns, and .trans transposes it on the way.
      asm volatile(
          "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
          : "=r"(b[i][0]), "=r"(b[i][1]), "=r"(b[i][2]), "=r"(b[i][3])
          : "r"(stage + TileA::kBytes + TileB::offset(row, warp_column / 8 + i * 2 + chunk) +
                TileB::offset(slice * 16, 0)));
    }
  }

  __device__ void multiply_into(float (&sums)[4][8][4]) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
#pragma unroll
      for (int j = 0; j < 8; ++j) {
        float(&d)[4] = sums[i][j];
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
            : "r"(a[i][0]), "r"(a[i][1]), "r"(a[i][2]), "r"(a[i][3]), "r"(b[j / 2][j % 2 * 2]),
              "r"(b[j / 2][j % 2 * 2 + 1]));
      }
    }
  }
};

// Returns when every thread's copies of the oldest tile in flight have landed.
__device__ void wait_for_oldest_tile() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2) : "memory");
  __syncthreads();
}

// A lane holds pairs of neighbours. Gathering them in shared memory lets it store 16 bytes at once.
__device__ void store_tile(const float (&sums)[4][8][4], int warp_row, int warp_column,
                           char* shared, half* to, int pitch) {
  const unsigned lane = threadIdx.x % 32;
#pragma unroll
  for (int j = 0; j < 8; ++j) {
    char* pairs = shared + TileC::offset(warp_row + lane / 4, warp_column / 8 + j) + lane % 4 * 4;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float* pair = &sums[i / 2][j][i % 2 * 2];
      *reinterpret_cast<half2*>(pairs + TileC::offset(i * 8, 0)) =
          __floats2half2_rn(pair[0], pair[1]);
    }
  }
  __syncthreads();
  const unsigned row = threadIdx.x / TileC::kChunks, chunk = threadIdx.x % TileC::kChunks;
#pragma unroll
  for (int first = 0; first < kTileM; first += kThreads / TileC::kChunks) {
    *reinterpret_cast<uint4*>(to + (first + row) * pitch + chunk * 8) =
        *reinterpret_cast<uint4*>(shared + TileC::offset(row, chunk) + TileC::offset(first, 0));
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    mma_pipelined(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c,
                  int n, int k) {
  extern __shared__ __align__(128) char shared[];
  const unsigned stages = __cvta_generic_to_shared(shared);
  const int warp = threadIdx.x / 32, steps = k / kTileK;
  const int warp_row = warp % (kTileM / kWarpTile) * kWarpTile;
  const int warp_column = warp / (kTileM / kWarpTile) * kWarpTile;
  a += blockIdx.y * kTileM * k;
  b += blockIdx.x * kTileN;

  // Past the last tile the group is empty, which keeps the count of groups in flight the same.
  const auto start_tile = [&](int step, unsigned stage) {
    if (step < steps) {
      TileA::start_copy(stage, a + step * kTileK, k);
      TileB::start_copy(stage + TileA::kBytes, b + step * kTileK * n, n);
    }
    asm volatile("cp.async.commit_group;");
  };
  for (int step = 0; step < kStages - 1; ++step) start_tile(step, stages + step * kStageBytes);

  // The stages form a ring: the one that was last read is the next to be filled.
  const unsigned last_stage = stages + (kStages - 1) * kStageBytes;
  unsigned reading = stages, filling = last_stage;
  float sums[4][8][4] = {};
  Operands operands[2];
  wait_for_oldest_tile();
  operands[0].load(reading, 0, warp_row, warp_column);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) {
      if (slice == kSlices - 1) {
        wait_for_oldest_tile();
        filling = reading;
        reading = reading == last_stage ? stages : reading + kStageBytes;
      }
      operands[(slice + 1) % 2].load(reading, (slice + 1) % kSlices, warp_row, warp_column);
      if (slice == 0) start_tile(step + kStages - 1, filling);
      operands[slice % 2].multiply_into(sums);
    }
  }

  __syncthreads();
  store_tile(sums, warp_row, warp_column, shared, c + blockIdx.y * kTileM * n + blockIdx.x * kTileN,
             n);
}
