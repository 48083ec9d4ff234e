// HGEMM with mma.sync. Of each 16 x 8 piece of C, a lane has two neighbours in row lane / 4, and
// the two that lie eight rows below.
#include "tiles.cuh"

__device__ inline void mma(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__device__ inline void mma(unsigned (&d)[2], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16"
      " {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
      : "+r"(d[0]), "+r"(d[1])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Loads four 8 x 8 matrices. Lanes 8i to 8i + 7 point at the rows of the i-th.
__device__ inline void load_matrices(unsigned (&to)[4], const half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(unsigned(__cvta_generic_to_shared(row)))
               : "memory");
}

__device__ inline void load_transposed(unsigned (&to)[4], const half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(unsigned(__cvta_generic_to_shared(row)))
               : "memory");
}

__device__ inline unsigned& pair_at(half* first) { return *reinterpret_cast<unsigned*>(first); }

// Writes a warp's pieces, with the first at `to`.
template <int kDown, int kAcross>
__device__ void store_pieces(const float (&sums)[kDown][kAcross][4], half* to, int pitch) {
  const int lane = threadIdx.x % 32;
  to += lane / 4 * pitch + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < kDown; ++i)
    for (int j = 0; j < kAcross; ++j)
      for (int lower = 0; lower < 2; ++lower)
        *reinterpret_cast<half2*>(to + (i * 16 + lower * 8) * pitch + j * 8) =
            __floats2half2_rn(sums[i][j][2 * lower], sums[i][j][2 * lower + 1]);
}

// C = A * B^T in 64 x 64 x 32 tiles, by four warps of 32 x 32. The next tile waits in registers,
// and operands come from padded rows by plain loads.
extern "C" __global__ void __launch_bounds__(128)
    register_prefetch(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c,
                      int n, int k) {
  constexpr int kSide = 64, kTileK = 32, kThreads = 128;
  __shared__ Tile<kSide, kTileK, kThreads> tile_a, tile_b;
  const int warp = threadIdx.x / 32, y = threadIdx.x % 32 / 4, x = threadIdx.x % 4 * 2;
  const int top = blockIdx.y * kSide, left = blockIdx.x * kSide;
  const int warp_row = warp / 2 * 32, warp_column = warp % 2 * 32;
  uint4 next_a[2], next_b[2];
  const auto prefetch = [&](int base) {
    for_my_chunks<kSide, kTileK, kThreads>([&](int turn, int row, int column) {
      next_a[turn] = chunk_at(a + (top + row) * k + base + column);
      next_b[turn] = chunk_at(b + (left + row) * k + base + column);
    });
  };

  float sums[2][4][4] = {};
  prefetch(0);
  for (int base = 0; base < k; base += kTileK) {
    for_my_chunks<kSide, kTileK, kThreads>([&](int turn, int row, int column) {
      chunk_at(tile_a.at(row, column)) = next_a[turn];
      chunk_at(tile_b.at(row, column)) = next_b[turn];
    });
    __syncthreads();
    if (base + kTileK < k) prefetch(base + kTileK);
#pragma unroll
    for (int p = 0; p < kTileK; p += 16) {
      for (int i = 0; i < 2; ++i) {
        unsigned from_a[4];
        for (int q = 0; q < 4; ++q)
          from_a[q] = pair_at(tile_a.at(warp_row + i * 16 + q % 2 * 8 + y, p + q / 2 * 8 + x));
        for (int j = 0; j < 4; ++j) {
          half* from_b = tile_b.at(warp_column + j * 8 + y, p + x);
          mma(sums[i][j], from_a, pair_at(from_b), pair_at(from_b + 8));
        }
      }
    }
    __syncthreads();
  }
  store_pieces(sums, c + (top + warp_row) * n + left + warp_column, n);
}

// C = A * B^T in 256 x 128 x 32 tiles, by eight warps of 64 x 64 that add in half precision.
// Blocks walk down bands of four rows of tiles, so that neighbours share B in the L2 cache.
extern "C" __global__ void __launch_bounds__(256)
    half_sums(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c, int m,
              int n, int k) {
  constexpr int kTileM = 256, kTileN = 128, kTileK = 32, kThreads = 256, kStages = 3, kBand = 4;
  struct Stage {
    Tile<kTileM, kTileK, kThreads> a;
    Tile<kTileN, kTileK, kThreads> b;
  };
  extern __shared__ __align__(128) char memory[];
  Stage* stages = reinterpret_cast<Stage*>(memory);
  const int per_band = kBand * (n / kTileN), band_top = blockIdx.x / per_band * kBand;
  const int in_band = blockIdx.x % per_band, band_height = min(kBand, m / kTileM - band_top);
  const int top = (band_top + in_band % band_height) * kTileM;
  const int left = in_band / band_height * kTileN, steps = k / kTileK;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int row = warp / 2 * 64, column = warp % 2 * 64;
  const auto start_step = [&](int step) {
    if (step < steps) {
      stages[step % kStages].a.start_load(a + top * k + step * kTileK, k);
      stages[step % kStages].b.start_load(b + left * k + step * kTileK, k);
    }
    __pipeline_commit();
  };

  unsigned sums[4][8][2] = {};
  for (int step = 0; step < kStages - 1; ++step) start_step(step);
  for (int step = 0; step < steps; ++step) {
    __pipeline_wait_prior(kStages - 2);
    __syncthreads();
    start_step(step + kStages - 1);
    Stage& stage = stages[step % kStages];
#pragma unroll
    for (int p = 0; p < kTileK; p += 16) {
      unsigned from_a[4][4], from_b[4][4];
      for (int i = 0; i < 4; ++i) {
        load_matrices(from_a[i], stage.a.at(row + i * 16 + lane % 16, p + lane / 16 * 8));
        load_matrices(from_b[i], stage.b.at(column + i * 16 + lane % 16, p + lane / 16 * 8));
      }
#pragma unroll
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 8; ++j)
          mma(sums[i][j], from_a[i], from_b[j / 2][j % 2], from_b[j / 2][j % 2 + 2]);
    }
  }

  __syncthreads();  // The result takes the place of the stages.
  auto& result = *reinterpret_cast<Tile<kTileM, kTileN, kThreads>*>(memory);
#pragma unroll
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 8; ++j)
      for (int lower = 0; lower < 2; ++lower)
        pair_at(result.at(row + i * 16 + lower * 8 + lane / 4, column + j * 8 + lane % 4 * 2)) =
            sums[i][j][lower];
  __syncthreads();
  result.store(c + top * n + left, n);
}

// C = A^T * B, as for a weight gradient, in two stages of 128 x 64 x 64, by four warps of 64 x 32.
// K runs down both tiles, so ldmatrix transposes both operands.
extern "C" __global__ void __launch_bounds__(128)
    transposed_loads(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c,
                     int m, int n, int k) {
  constexpr int kTileM = 128, kTileN = 64, kTileK = 64, kThreads = 128;
  __shared__ Tile<kTileK, kTileM, kThreads, Layout::swizzled> tiles_a[2];
  __shared__ Tile<kTileK, kTileN, kThreads, Layout::swizzled> tiles_b[2];
  const int warp = threadIdx.x / 32, row = warp / 2 * 64, column = warp % 2 * 32;
  const int y = threadIdx.x % 8 + threadIdx.x / 16 % 2 * 8, x = threadIdx.x / 8 % 2 * 8;
  const int top = blockIdx.y * kTileM, left = blockIdx.x * kTileN, steps = k / kTileK;
  const auto start_step = [&](int step) {
    if (step < steps) {
      tiles_a[step % 2].start_load(a + step * kTileK * m + top, m);
      tiles_b[step % 2].start_load(b + step * kTileK * n + left, n);
    }
    __pipeline_commit();
  };

  float sums[4][4][4] = {};
  start_step(0);
  for (int step = 0; step < steps; ++step) {
    start_step(step + 1);
    __pipeline_wait_prior(1);
    __syncthreads();
#pragma unroll
    for (int p = 0; p < kTileK; p += 16) {
      unsigned from_a[4], from_b[2][4];
      for (int j = 0; j < 2; ++j)
        load_transposed(from_b[j], tiles_b[step % 2].at(p + y, column + j * 16 + x));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        load_transposed(from_a, tiles_a[step % 2].at(p + y, row + i * 16 + x));
        for (int j = 0; j < 4; ++j)
          mma(sums[i][j], from_a, from_b[j / 2][j % 2], from_b[j / 2][j % 2 + 2]);
      }
    }
    __syncthreads();
  }
  store_pieces(sums, c + (top + row) * n + left + column, n);
}
