// Rung 8. C = A * B as on rung 7, with the next tile fetched while this one is multiplied.
//
// A load does not stop a warp; the first use of its value does. So each thread asks for its part of
// the next tile, runs the tensor cores on the present one, and only then stores what has arrived,
// into a second buffer. Reading and writing different buffers also saves one barrier a step.
//
// Look for: less long_scoreboard than `wmma-staged`. It gains most when there are too few blocks
// for one to compute while another waits.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int kTile = 128, kTileK = 32, kThreads = 256;
constexpr int kPitchA = kTileK + 8, kPitchB = kTile + 8;  // Padded against bank conflicts.

using FragmentA = fragment<matrix_a, 16, 16, 16, half, row_major>;
using FragmentB = fragment<matrix_b, 16, 16, 16, half, row_major>;
using FragmentC = fragment<accumulator, 16, 16, 16, float>;

struct __align__(32) Tiles {
  half a[kTile][kPitchA];
  half b[kTileK][kPitchB];
};

// A thread's part of a tile, on its way from global to shared memory.
template <int kRows, int kColumns>
struct InFlight {
  static constexpr int kRowsAPass = kThreads * 8 / kColumns;
  uint4 chunks[kRows / kRowsAPass];

  static __device__ int row(int pass) { return pass * kRowsAPass + threadIdx.x * 8 / kColumns; }
  static __device__ int column() { return threadIdx.x * 8 % kColumns; }

  __device__ void load(const half* from, int pitch) {
    for (int pass = 0; pass < kRows / kRowsAPass; ++pass)
      chunks[pass] = *reinterpret_cast<const uint4*>(from + row(pass) * pitch + column());
  }
  template <int kPitch>
  __device__ void store(half (&tile)[kRows][kPitch]) const {
    for (int pass = 0; pass < kRows / kRowsAPass; ++pass)
      *reinterpret_cast<uint4*>(&tile[row(pass)][column()]) = chunks[pass];
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, 2)
    double_buffered(const half* __restrict__ a, const half* __restrict__ b, half* __restrict__ c,
                    int n, int k) {
  __shared__ union {
    Tiles tiles[2];
    float2 results[kThreads / 32][16][16 + 4];  // Used once the tiles are done with.
  } shared;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int warp_row = warp / 4 * 64, warp_column = warp % 4 * 32;
  a += blockIdx.y * kTile * k;
  b += blockIdx.x * kTile;

  FragmentC sums[4][2];
  for (auto& line : sums)
    for (FragmentC& sum : line) fill_fragment(sum, 0.0f);

  InFlight<kTile, kTileK> next_a;
  InFlight<kTileK, kTile> next_b;
  next_a.load(a, k);
  next_b.load(b, n);
#pragma unroll 1
  for (int first = 0, buffer = 0; first < k; first += kTileK, buffer ^= 1) {
    // A slow warp may still be reading the other buffer, but none can be two steps behind.
    Tiles& tiles = shared.tiles[buffer];
    next_a.store(tiles.a);
    next_b.store(tiles.b);
    __syncthreads();
    if (first + kTileK < k) {
      next_a.load(a + first + kTileK, k);
      next_b.load(b + (first + kTileK) * n, n);
    }

#pragma unroll
    for (int step = 0; step < kTileK; step += 16) {
      FragmentA from_a;
      FragmentB from_b[2];
      for (int j = 0; j < 2; ++j)
        load_matrix_sync(from_b[j], &tiles.b[step][warp_column + j * 16], kPitchB);
      for (int i = 0; i < 4; ++i) {
        load_matrix_sync(from_a, &tiles.a[warp_row + i * 16][step], kPitchA);
        for (int j = 0; j < 2; ++j) mma_sync(sums[i][j], from_a, from_b[j], sums[i][j]);
      }
    }
  }
  __syncthreads();

  // Sixteen rows at a time pass through shared memory, where each lane takes pairs of columns.
  auto& results = shared.results[warp];
  c += (blockIdx.y * kTile + warp_row) * n + blockIdx.x * kTile + warp_column;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 2; ++j)
      store_matrix_sync(&results[0][j * 8].x, sums[i][j], 32 + 8, mem_row_major);
    __syncwarp();
#pragma unroll
    for (int pass = 0; pass < 8; ++pass) {
      const int row = pass * 2 + lane / 16;
      half2* pairs = reinterpret_cast<half2*>(c + (i * 16 + row) * n);
      pairs[lane % 16] = __float22half2_rn(results[row][lane % 16]);
    }
    __syncwarp();
  }
}
