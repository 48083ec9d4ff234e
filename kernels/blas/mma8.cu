// 8-bit floats by mma.sync, for Ada and GeForce Blackwell: eight warps on a tile of 128 x 128.
//
// Ada keeps only 13 fraction bits of such sums. Each step of 64 along K therefore starts from zero,
// and is then added to the totals in f32.
#include "float8.cuh"

constexpr int kTile = 128, kStepBytes = 64, kWarpRows = 64, kWarpColumns = 32;

// The padding spreads the eight rows of an ldmatrix over the banks.
struct Operand {
  uint4 lines[kTile][kStepBytes / 16 + 1];
};

union Shared {
  Operand stages[kMma8Stages][2];
  SumStrip<kTile, kTile> strip;
};
static_assert(sizeof(Shared) <= kMma8SharedBytes);

// What lies outside the matrix is filled with zeros.
__device__ void start_load(Operand& to, const Matrix& matrix, int first, int lines, int k,
                           int depth) {
#pragma unroll
  for (int i = 0; i < kTile * 4 / kMma8Threads; ++i) {
    const int line = threadIdx.x / 4 + i * kMma8Threads / 4, chunk = threadIdx.x % 4;
    const bool is_inside = first + line < lines && k + 16 * chunk < depth;
    const char* from = element_at<char>(matrix, blockIdx.z, is_inside ? first + line : 0,
                                        is_inside ? k + 16 * chunk : 0);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                     static_cast<unsigned>(__cvta_generic_to_shared(&to.lines[line][chunk]))),
                 "l"(from), "r"(is_inside ? 16 : 0)
                 : "memory");
  }
}

__device__ void load_matrices(unsigned (&d)[4], const uint4& row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(d[0]), "=r"(d[1]), "=r"(d[2]), "=r"(d[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(&row)))
               : "memory");
}

template <bool kAIsE5m2, bool kBIsE5m2>
__device__ void mma(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
#define MMA8(types)                                                          \
  asm("mma.sync.aligned.m16n8k32.row.col.f32." types                         \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                       \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if constexpr (kAIsE5m2)
    MMA8("e5m2.e4m3");
  else if constexpr (kBIsE5m2)
    MMA8("e4m3.e5m2");
  else
    MMA8("e4m3.e4m3");
}

using Totals = float[kWarpRows / 16][kWarpColumns / 8][4];

template <bool kAIsE5m2, bool kBIsE5m2>
__device__ void multiply_step(const Operand (&stage)[2], int row, int column, Totals& totals) {
  const int lane = threadIdx.x % 32;
  unsigned b[kWarpColumns / 8][4];
#pragma unroll
  for (int n = 0; n < kWarpColumns / 8; ++n)
    load_matrices(b[n], stage[1].lines[column + 8 * n + lane % 8][lane / 8]);
#pragma unroll
  for (int m = 0; m < kWarpRows / 16; ++m) {
    unsigned a[2][4];
    for (int k = 0; k < 2; ++k)
      load_matrices(a[k], stage[0].lines[row + 16 * m + lane % 16][2 * k + lane / 16]);
#pragma unroll
    for (int n = 0; n < kWarpColumns / 8; ++n) {
      float partial[4] = {};
      for (int k = 0; k < 2; ++k)
        mma<kAIsE5m2, kBIsE5m2>(partial, a[k], b[n][2 * k], b[n][2 * k + 1]);
      for (int i = 0; i < 4; ++i) totals[m][n][i] += partial[i];
    }
  }
}

extern "C" __global__ void __launch_bounds__(kMma8Threads)
    KERNEL(const __grid_constant__ Problem problem, const __grid_constant__ Float8Problem float8) {
  extern __shared__ Shared shared[];
  const int down = (problem.m + kTile - 1) / kTile,
            steps = (problem.k + kStepBytes - 1) / kStepBytes;
  const int row = blockIdx.x % down * kTile, column = blockIdx.x / down * kTile;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int warp_row = warp % 2 * kWarpRows, warp_column = warp / 2 * kWarpColumns;
  const auto start_step = [&](int step) {
    Operand(&stage)[2] = shared->stages[step % kMma8Stages];
    if (step < steps) {
      start_load(stage[0], problem.a, row, problem.m, step * kStepBytes, problem.k);
      start_load(stage[1], problem.b, column, problem.n, step * kStepBytes, problem.k);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  };

  Totals totals = {};
  for (int step = 0; step < kMma8Stages - 1; ++step) start_step(step);
  with_float8_types(problem, float8, [&](auto a_is_e5m2, auto b_is_e5m2) {
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      asm volatile("cp.async.wait_group %0;" ::"n"(kMma8Stages - 2) : "memory");
      __syncthreads();
      start_step(step + kMma8Stages - 1);
      multiply_step<a_is_e5m2.value, b_is_e5m2.value>(shared->stages[step % kMma8Stages], warp_row,
                                                      warp_column, totals);
    }
  });

  __syncthreads();  // The strip overwrites the ring.
#pragma unroll
  for (int i = 0; i < kWarpRows * kWarpColumns / 32; ++i) {
    const int m = i / 16, n = i / 4 % 4;
    shared->strip.columns[warp_column + 8 * n + lane % 4 * 2 + i % 2]
                         [warp_row + 16 * m + i / 2 % 2 * 8 + lane / 4] = totals[m][n][i % 4];
  }
  __syncthreads();
  shared->strip.finish<kMma8Threads, true>(problem, float8, blockIdx.z, threadIdx.x, row, column);
}
