// What the kernels for 8-bit floats share: the scales of A and B, which apply to finished sums.
#pragma once

#include "epilogue.cuh"

// A row outside the matrix takes the last one's scale. Its sums are dropped anyway.
__device__ inline float scale_of(const Scales& scales, int row, int rows) {
  if (scales.address == nullptr) return 1;
  return global_pointer<float>(scales.address)[min(row, rows - 1) * scales.stride];
}

// Some columns of a tile's sums, on their way to the epilogue. The padding spreads neighbouring
// columns over the banks.
template <int kRows, int kColumns>
struct SumStrip {
  alignas(16) float columns[kColumns][kRows + 4];

  // Finishes the strip at (row, column) of D with kThreads threads, of which this is `thread`.
  template <int kThreads, bool kIsScaled>
  __device__ void finish(const Problem& problem, const Float8Problem& float8, int batch, int thread,
                         int row, int column) const {
    const auto read = [&](auto& sums, int r, int c, int step) {
      for (Quad<float>& quad : sums) {
        quad = *reinterpret_cast<const Quad<float>*>(&columns[c][r]);
        if constexpr (kIsScaled) {
          const float of_column = scale_of(float8.b, column + c, problem.n);
#pragma unroll
          for (int i = 0; i < 4; ++i)
            quad.at[i] *= scale_of(float8.a, row + r + i, problem.m) * of_column;
        }
        c += step;
      }
    };
    finish_tile<kRows, kColumns, kThreads, half, nv_bfloat16>(Epilogue<float>(problem, batch),
                                                              thread, row, column, read);
  }
};

// Calls `run(a_is_e5m2, b_is_e5m2)` with constants. cuBLAS has no product of two e5m2 matrices.
template <class Run>
__device__ void with_float8_types(const Problem& problem, const Float8Problem& float8, Run run) {
  if (problem.input == Element::e5m2)
    run(std::true_type(), std::false_type());
  else if (float8.input_b == Element::e5m2)
    run(std::false_type(), std::true_type());
  else
    run(std::false_type(), std::false_type());
}
