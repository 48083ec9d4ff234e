// C = A * B without tensor cores.
#include "tiles.cuh"

// 64 x 64 x 8 tiles. A thread keeps eight rows of one column. Takes any shape.
extern "C" __global__ void __launch_bounds__(512)
    column_strips(const half* a, const half* b, half* c, int m, int n, int k) {
  constexpr int kSide = 64, kTileK = 8, kStrip = 8;
  __shared__ float tile_a[kSide][kTileK], tile_b[kTileK][kSide];
  const int x = threadIdx.x % kSide, y = threadIdx.x / kSide;
  const int a_x = threadIdx.x % kTileK, a_y = threadIdx.x / kTileK;
  const int top = blockIdx.y * kSide, column = blockIdx.x * kSide + x;

  float sums[kStrip] = {};
  for (int base = 0; base < k; base += kTileK) {
    const bool in_a = top + a_y < m && base + a_x < k, in_b = base + y < k && column < n;
    tile_a[a_y][a_x] = in_a ? __half2float(a[(top + a_y) * k + base + a_x]) : 0.f;
    tile_b[y][x] = in_b ? __half2float(b[(base + y) * n + column]) : 0.f;
    __syncthreads();
    for (int p = 0; p < kTileK; ++p)
      for (int i = 0; i < kStrip; ++i) sums[i] += tile_a[y * kStrip + i][p] * tile_b[p][x];
    __syncthreads();
  }
  for (int i = 0; i < kStrip; ++i) {
    const int row = top + y * kStrip + i;
    if (row < m && column < n) c[row * n + column] = __float2half(sums[i]);
  }
}

// 128 x 64 x 16 tiles, widened to float in shared memory. A warp keeps 64 x 32 of C, and a lane
// four 4 x 4 patches of that.
extern "C" __global__ void __launch_bounds__(128)
    warp_tiles(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c, int n,
               int k) {
  constexpr int kTileM = 128, kTileN = 64, kTileK = 16, kThreads = 128;
  __shared__ __align__(16) float a_transposed[kTileK][kTileM + 4], tile_b[kTileK][kTileN];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int top = warp / 2 * 64 + lane / 4 * 4, left = warp % 2 * 32 + lane % 4 * 4;
  const auto row_of = [&](int i) { return top + i / 4 * 32 + i % 4; };
  const auto column_of = [&](int j) { return left + j / 4 * 16 + j % 4; };
  a += blockIdx.y * kTileM * k;
  b += blockIdx.x * kTileN;
  c += blockIdx.y * kTileM * n + blockIdx.x * kTileN;

  float sums[8][8] = {};
  for (int base = 0; base < k; base += kTileK) {
    for_my_chunks<kTileM, kTileK, kThreads>([&](int, int row, int column) {
      alignas(16) half loaded[kChunk];
      chunk_at(loaded) = chunk_at(a + row * k + base + column);
      for (int i = 0; i < kChunk; ++i) a_transposed[column + i][row] = loaded[i];
    });
    for_my_chunks<kTileK, kTileN, kThreads>([&](int, int row, int column) {
      alignas(16) half loaded[kChunk];
      chunk_at(loaded) = chunk_at(b + (base + row) * n + column);
      for (int i = 0; i < kChunk; ++i) tile_b[row][column + i] = loaded[i];
    });
    __syncthreads();
#pragma unroll
    for (int p = 0; p < kTileK; ++p)
      for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 8; ++j)
          sums[i][j] += a_transposed[p][row_of(i)] * tile_b[p][column_of(j)];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; ++i)
    for (int j = 0; j < 8; j += 2)
      *reinterpret_cast<half2*>(c + row_of(i) * n + column_of(j)) =
          __floats2half2_rn(sums[i][j], sums[i][j + 1]);
}

// 64 x 64 x 32 tiles. A thread keeps four rows of two pairs, with rows and pairs 16 apart.
extern "C" __global__ void __launch_bounds__(256)
    half2_tiles(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c, int n,
                int k) {
  constexpr int kSide = 64, kTileK = 32, kThreads = 256;
  __shared__ Tile<kSide, kTileK, kThreads> tile_a;
  __shared__ Tile<kTileK, kSide, kThreads> tile_b;
  const int y = threadIdx.x / 16, x = threadIdx.x % 16 * 2;
  const int top = blockIdx.y * kSide, left = blockIdx.x * kSide;

  half2 sums[4][2] = {};
  for (int base = 0; base < k; base += kTileK) {
    tile_a.load(a + top * k + base, k);
    tile_b.load(b + base * n + left, n);
    __syncthreads();
#pragma unroll
    for (int p = 0; p < kTileK; ++p)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 2; ++j)
          sums[i][j] = __hfma2(__half2half2(*tile_a.at(y + i * 16, p)),
                               *reinterpret_cast<half2*>(tile_b.at(p, x + j * 32)), sums[i][j]);
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 2; ++j)
      *reinterpret_cast<half2*>(c + (top + y + i * 16) * n + left + x + j * 32) = sums[i][j];
}
