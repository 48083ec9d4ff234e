// The epilogue that all kernels share: it turns finished sums into elements of D.
//
// No branch or guard here depends on a value from memory, except within the f64 GELU. The simulator
// can then time the kernels without computing their values.
#pragma once

#include "elements.cuh"

template <class Sum>
__device__ Sum value_of(const Scalar& scalar, Element type) {
  if (scalar.address == nullptr) return scalar.value;
  if (type == Element::f16) return __half2float(*global_pointer<half>(scalar.address));
  return *global_pointer<Sum>(scalar.address);
}

// cuBLASLt's GELU is the approximation x / 2 * (1 + tanh(u)), which equals x / (1 + exp(-2u)).
template <class Sum>
__device__ Sum gelu(Sum x) {
  const Sum u = Sum(0.7978845608028654) * (x + Sum(0.044715) * x * x * x);
  if constexpr (std::is_same_v<Sum, double>) {
    return x / 2 * (1 + tanh(u));
  } else {
    // Without .ftz, these two would guard instructions by their operands' values.
    float power, reciprocal;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(-2.8853900817779268f * u));
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(1 + power));
    return x * reciprocal;
  }
}

template <class Sum>
class Epilogue {
 public:
  __device__ Epilogue(const Problem& problem, int batch)
      : problem_(problem),
        batch_(batch),
        alpha_(value_of<Sum>(problem.alpha, problem.scale)),
        beta_(value_of<Sum>(problem.beta, problem.scale)) {}

  // Finishes four rows of kCount columns, which lie `step` apart. What is outside D is dropped.
  // D has the type Sum, or one of the types Narrow.
  template <class... Narrow, int kCount>
  __device__ void store(Quad<Sum> (&sums)[kCount], int row, int column, int step) const {
    if (row >= problem_.m || column >= problem_.n) return;
    if (!(try_to_store<Narrow>(sums, row, column, step) || ...))
      store_as<Sum>(sums, row, column, step);
  }

 private:
  template <class Output, int kCount>
  __device__ bool try_to_store(Quad<Sum> (&sums)[kCount], int row, int column, int step) const {
    if constexpr (sizeof(Output) == 2) {
      if (problem_.output == (std::is_same_v<Output, half> ? Element::f16 : Element::bf16)) {
        store_as<Output>(sums, row, column, step);
        return true;
      }
    }
    return false;
  }

  // Calls access(i, pointer, is_vector) for each column that lies within the matrix. The test for
  // vectors is made once, so that the columns' loads are all in flight together.
  template <class Output, int kCount, class Access>
  __device__ void for_each_column(const Matrix& matrix, int row, int column, int step,
                                  Access access) const {
    Output* first = element_at<Output>(matrix, batch_, row, column);
    const int64_t pitch = step * matrix.column_stride;
    const auto visit_all = [&](auto as_vectors) {
#pragma unroll
      for (int i = 0; i < kCount; ++i)
        if (column + i * step < problem_.n) access(i, first + i * pitch, as_vectors);
    };
    if (is_vector(first, matrix.row_stride, problem_.m - row) && (kCount == 1 || pitch % 4 == 0))
      visit_all(std::true_type());
    else
      visit_all(std::false_type());
  }

  template <class Output, int kCount>
  __device__ void store_as(Quad<Sum> (&sums)[kCount], int row, int column, int step) const {
    const int rows = problem_.m - row;
    Quad<Sum> bias{};
    if (const Matrix& vector = problem_.bias; vector.address != nullptr) {
      const Output* first = global_pointer<Output>(vector.address) + batch_ * vector.batch_stride;
      bias = convert<Sum>(gather_quad(first + row, 1, rows));
    }
    const auto for_each_sum = [&](auto change) {
#pragma unroll
      for (int i = 0; i < 4 * kCount; ++i) change(sums[i / 4].at[i % 4], i / 4, i % 4);
    };
    for_each_sum([&](Sum& sum, int, int r) { sum = alpha_ * sum + bias.at[r]; });

    if (const Matrix& c = problem_.c; c.address != nullptr) {
      Quad<Output> old[kCount]{};
      for_each_column<Output, kCount>(c, row, column, step, [&](int i, Output* at, auto vector) {
        old[i] = vector.value ? *reinterpret_cast<Quad<Output>*>(at)
                              : gather_quad(at, c.row_stride, rows);
      });
      for_each_sum(
          [&](Sum& sum, int i, int r) { sum += beta_ * unless_beta_is_zero(old[i].at[r]); });
    }
    if (problem_.activation == Activation::relu)
      for_each_sum([](Sum& sum, int, int) { sum = sum < 0 ? 0 : sum; });
    if (problem_.activation == Activation::gelu)
      for_each_sum([](Sum& sum, int, int) { sum = gelu(sum); });

    const Matrix& d = problem_.d;
    for_each_column<Output, kCount>(d, row, column, step, [&](int i, Output* at, auto vector) {
      if constexpr (vector.value)
        *reinterpret_cast<Quad<Output>*>(at) = convert<Output>(sums[i]);
      else
        scatter_quad(at, d.row_stride, rows, convert<Output>(sums[i]));
    });
  }

  // With a beta of 0, C may hold anything, even NaN. Only a beta in device memory gets this far.
  template <class Output>
  __device__ Sum unless_beta_is_zero(Output element) const {
    const Sum value = Sum(element);
    return beta_ == 0 ? Sum(0) : value;
  }

  const Problem& problem_;
  int batch_;
  Sum alpha_, beta_;
};

// Finishes a tile of kRows x kColumns at (row, column) with kThreads threads, of which this is
// `thread`. read(sums, r, c, step) sets sums[i] to rows r to r + 3 of column c + i * step.
template <int kRows, int kColumns, int kThreads, class... Narrow, class Read>
__device__ void finish_tile(const Epilogue<float>& epilogue, int thread, int row, int column,
                            Read read) {
  constexpr int kStep = kThreads / (kRows / 4);
  constexpr int kCount = kColumns / kStep < 4 ? kColumns / kStep : 4;
  const int r = thread % (kRows / 4) * 4;
#pragma unroll 1
  for (int pass = 0; pass < kColumns / (kCount * kStep); ++pass) {
    const int c = pass * kCount * kStep + thread / (kRows / 4);
    Quad<float> sums[kCount];
    read(sums, r, c, kStep);
    epilogue.store<Narrow...>(sums, row + r, column + c, kStep);
  }
}

// The first row and column of a block's tile, in a grid with one block for each tile along x and
// one for each matrix along z. Blocks go down the columns of a band before they go across, so that
// those at work at one time share much of A and of B in L2.
template <int kTileM, int kTileN>
__device__ int2 tile_origin(const Problem& problem) {
  constexpr unsigned kBand = 16;
  const unsigned down = (problem.m - 1) / kTileM + 1, across = (problem.n - 1) / kTileN + 1;
  const unsigned top = blockIdx.x / (kBand * across) * kBand, height = min(kBand, down - top);
  const unsigned in_band = blockIdx.x - top * across;
  return make_int2((top + in_band % height) * kTileM, in_band / height * kTileN);
}
