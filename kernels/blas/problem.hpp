// What the library's host code and its kernels share: the kernels' arguments and their shapes.
#pragma once

#include <cstdint>

namespace hgemmsim::blas {

/// A tf32 element is stored as an f32, and rounded on its way into the tensor cores.
enum class Element : std::int32_t { f16, bf16, tf32, f32, f64, e4m3, e5m2 };
enum class Activation : std::int32_t { none, relu, gelu };

/// A batch of matrices. Strides count elements. In a kernel for pointer arrays, `address` is that
/// of an array with one pointer for each matrix.
struct Matrix {
  const void* address;
  std::int64_t row_stride, column_stride, batch_stride;
};

/// alpha or beta. If `address` is not null, the value lies there, in device memory.
struct Scalar {
  double value;
  const void* address;
};

/// d = activation(alpha * a * transpose(b) + beta * c + bias), where a is m x k and b is n x k.
/// `bias` is one column. It and `c` have the type of `d`, and are absent if their address is null.
struct Problem {
  Matrix a, b, c, d, bias;
  Scalar alpha, beta;
  std::int32_t m, n, k, batches;
  Element input, output, scale;
  Activation activation;
};

/// The factors that scale the rows of an operand of 8-bit floats. Null means 1.
struct Scales {
  const float* address;
  std::int64_t stride;  ///< 0 if all rows share one.
};

/// What a product of 8-bit floats adds to its Problem, whose `input` is the type of `a`. Both
/// operands run along K.
struct Float8Problem {
  Scales a, b;
  Element input_b;
  /// Whether Hopper's tensor cores may keep the running sums, with their 13 fraction bits.
  std::int32_t sums_quickly;
};

/// How the clusters of the wgmma kernel divide a problem.
struct Schedule {
  std::uint32_t down, across;    ///< The cluster-sized tiles along m and along n.
  std::int32_t steps_per_split;  ///< The most steps of kWgmmaDepth that a block takes in one tile.
  std::int32_t stores_by_tma;    ///< Whether `d` has a tensor map, and needs only alpha and bias.
};

/// The wgmma kernel keeps its operands in lines of 64 elements, the span of the 128-byte swizzle.
constexpr int kWgmmaDepth = 64, kWgmmaLineBytes = 128;
constexpr int kWgmmaRows = 64;  ///< The rows of a tile that one warpgroup computes.

constexpr int wgmma_stages(int tile_m, int tile_n) {
  constexpr int kRingBytes = 192 << 10;
  constexpr int kMaxStages = 16;
  const int stages = kRingBytes / ((tile_m + tile_n) * kWgmmaLineBytes);
  return stages < kMaxStages ? stages : kMaxStages;
}

/// The ring of stages, 16 KiB for each warpgroup's results, and 1 KiB for the mbarriers.
constexpr int wgmma_shared_bytes(int tile_m, int tile_n) {
  return wgmma_stages(tile_m, tile_n) * (tile_m + tile_n) * kWgmmaLineBytes +
         tile_m / kWgmmaRows * (16 << 10) + (1 << 10);
}

/// The largest tile needs setmaxnreg, which works on whole warpgroups. The others get by with two
/// producer warps.
constexpr int wgmma_threads(int tile_m, int tile_n) {
  return tile_m / kWgmmaRows * 128 + (tile_m * tile_n > 128 * 128 ? 128 : 64);
}

/// One operand of a stage of the wmma kernel: 8 KiB, and 16 bytes of padding for up to 128 lines.
constexpr int kWmmaOperandBytes = 10 << 10;
constexpr int wmma_stages(int sm_version) { return sm_version >= 80 ? 4 : 2; }
constexpr int wmma_threads(int tile) { return tile == 128 ? 256 : 128; }

/// The tcgen05 kernel's tile has 128 rows in each block, so 256 rows make a pair, which shares B.
constexpr int kTcgen05Rows = 128, kTcgen05Threads = 192;
constexpr int tcgen05_stage_lines(int tile_m, int tile_n) {
  return kTcgen05Rows + tile_n / (tile_m / kTcgen05Rows);
}
constexpr int tcgen05_stages(int tile_m, int tile_n) {
  return wgmma_stages(tcgen05_stage_lines(tile_m, tile_n), 0);
}
/// The ring of stages, and 18 KiB for the results and the mbarriers.
constexpr int tcgen05_shared_bytes(int tile_m, int tile_n) {
  return tcgen05_stages(tile_m, tile_n) * tcgen05_stage_lines(tile_m, tile_n) * kWgmmaLineBytes +
         (18 << 10);
}

/// The two other kernels for 8-bit floats have tiles of 128 x 128.
constexpr int kWgmma8Threads = 288, kWgmma8Stages = 6,
              kWgmma8SharedBytes = (32 * kWgmma8Stages + 1) << 10;
constexpr int kMma8Threads = 256, kMma8Stages = 4, kMma8SharedBytes = 20 * kMma8Stages << 10;

constexpr int kSimtThreads = 256;  ///< In a block of the SIMT kernel and of the GEMV kernel.

}  // namespace hgemmsim::blas
