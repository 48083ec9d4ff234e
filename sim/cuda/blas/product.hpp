#pragma once

#include <cstdint>

#include "kernels/blas/problem.hpp"

// From the arguments of a cuBLAS call to the Problem that a kernel takes.
namespace hgemmsim::blas {

/// cudaDataType, cublasComputeType_t and cublasOperation_t.
enum class DataType : int { f32 = 0, f64 = 1, f16 = 2, bf16 = 14, e4m3 = 28, e5m2 = 29 };
enum class ComputeType : int {
  f16 = 64,
  f16_pedantic = 65,
  f32 = 68,
  f32_pedantic = 69,
  f64 = 70,
  f64_pedantic = 71,
  f32_fast_f16 = 74,
  f32_fast_bf16 = 75,
  f32_fast_tf32 = 77,
  f32_emulated = 78,
  f64_emulated = 79,
};
enum class Operation : int { none, transpose, conjugate_transpose };

/// Whether the operation transposes its matrix. Checks that cuBLAS has such an operation.
bool transposes(Operation operation);

/// A column-major matrix of a call, as it is stored.
struct MatrixArgument {
  const void* address = nullptr;
  DataType type = DataType::f32;
  std::int64_t leading_dimension = 0, batch_stride = 0;
};

/// The strides of operation(argument), which has this many rows and columns. Checks the leading
/// dimension.
Matrix matrix_of(const MatrixArgument& argument, Operation operation, std::int64_t rows,
                 std::int64_t columns);
Matrix transposed(const Matrix& matrix);

/// A product, as a call describes it: d = activation(alpha * a * b + beta * c + bias).
struct Product {
  std::int64_t m = 0, n = 0, k = 0, batches = 1;
  Matrix a{}, b{}, c{}, d{}, bias{};
  DataType type_of_a{}, type_of_b{}, type_of_d{};
  ComputeType compute = ComputeType::f32;
  const void *alpha = nullptr, *beta = nullptr;
  bool scalars_are_on_device = false;
  bool has_pointer_arrays = false, has_bias = false;
  Activation activation = Activation::none;
  Scales scales_of_a{}, scales_of_b{};  ///< Only for 8-bit floats, as is `sums_quickly`.
  bool sums_quickly = false;

  bool is_empty() const { return m == 0 || n == 0 || batches == 0; }
};

/// The type of alpha and beta.
DataType scale_type_of(ComputeType compute);
int bytes_of(Element element);

/// Checks the product's sizes and types, and puts it in the kernels' form. Null scalars count as
/// alpha = 1 and beta = 0.
Problem problem_of(const Product& product);

constexpr bool is_float8(Element element) {
  return element == Element::e4m3 || element == Element::e5m2;
}
Float8Problem float8_problem_of(const Product& product);

/// The problem with each two bytes of A and B taken as one element, which is how the TMA sees them.
Problem with_16_bit_inputs(Problem problem);

/// Whether the TMA can address this matrix of 16-bit elements.
bool suits_tma(const Matrix& matrix);
/// Whether the wgmma kernel can write the problem's results with the TMA.
bool can_store_by_tma(const Problem& problem);

}  // namespace hgemmsim::blas
