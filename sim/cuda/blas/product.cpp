#include "sim/cuda/blas/product.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "sim/base/half.hpp"
#include "sim/cuda/blas/status.hpp"

namespace hgemmsim::blas {
namespace {

/// The kernels hold rows and columns in 32 bits, and a cluster's tile may overhang the matrix.
constexpr std::int64_t kMaxExtent = (std::int64_t{1} << 31) - 4096;

Element element_of(DataType type) {
  switch (type) {
    case DataType::f16:
      return Element::f16;
    case DataType::bf16:
      return Element::bf16;
    case DataType::f32:
      return Element::f32;
    case DataType::f64:
      return Element::f64;
    case DataType::e4m3:
      return Element::e4m3;
    case DataType::e5m2:
      return Element::e5m2;
  }
  refuse("cudaDataType " + std::to_string(static_cast<int>(type)) +
         "; it takes real e4m3, e5m2, f16, bf16, f32 and f64");
}

bool allows_tf32(ComputeType compute) {
  const char* override = std::getenv("NVIDIA_TF32_OVERRIDE");
  if (override != nullptr && std::string_view(override) == "0") return false;
  return compute == ComputeType::f32_fast_tf32 || compute == ComputeType::f32_fast_f16 ||
         compute == ComputeType::f32_fast_bf16;
}

void choose_types(const Product& product, Problem& problem) {
  const Element input = element_of(product.type_of_a);
  const Element output = problem.output = element_of(product.type_of_d);
  const Element scale = problem.scale = element_of(scale_type_of(product.compute));
  const Element input_b = element_of(product.type_of_b);
  if (is_float8(output)) refuse("a result of 8-bit floats");
  bool is_valid =
      input_b == input &&
      (scale == Element::f32 ? input != Element::f64 && (output == input || output == scale)
                             : input == scale && output == scale);
  if (is_float8(input)) {
    is_valid = scale == Element::f32 && output != Element::f64 && is_float8(input_b) &&
               (input == Element::e4m3 || input_b == Element::e4m3);
  } else if (product.scales_of_a.address != nullptr || product.scales_of_b.address != nullptr) {
    is_valid = false;
  }
  if (!is_valid)
    throw Failure{Status::not_supported, "cuBLAS has no product with this combination of types"};
  problem.input = input == Element::f32 && allows_tf32(product.compute) ? Element::tf32 : input;
}

Scalar scalar_of(const void* pointer, Element type, bool is_on_device, double if_null) {
  if (pointer == nullptr) return {if_null, nullptr};
  if (is_on_device) return {1, pointer};
  if (type == Element::f64) return {*static_cast<const double*>(pointer), nullptr};
  if (type == Element::f32) return {*static_cast<const float*>(pointer), nullptr};
  return {half_to_float(*static_cast<const std::uint16_t*>(pointer)), nullptr};
}

/// The stride of a dimension of size 1 is never used. Giving it an aligned value opens the quicker
/// kernels to a vector, and leaves only one stride that is 1.
void align_unused_strides(Matrix& matrix, std::int64_t rows, std::int64_t columns,
                          bool is_batched) {
  const auto aligned = [](std::int64_t extent) { return (extent / 8 + 1) * 8; };
  if (columns == 1 && matrix.row_stride == 1)
    matrix.column_stride = aligned(rows);
  else if (rows == 1 && matrix.column_stride == 1)
    matrix.row_stride = aligned(columns);
  if (!is_batched) matrix.batch_stride = 0;
}

void require_float8_layout(const Problem& problem, bool has_pointer_arrays) {
  const auto is_aligned = [](const Matrix& matrix) {
    return matrix.column_stride == 1 && matrix.row_stride % 16 == 0 &&
           matrix.batch_stride % 16 == 0 && std::bit_cast<std::uintptr_t>(matrix.address) % 16 == 0;
  };
  if (is_aligned(problem.a) && is_aligned(problem.b) && problem.k % 16 == 0 && !has_pointer_arrays)
    return;
  throw Failure{Status::not_supported,
                "8-bit floats need a transposed A and a plain B, with K, their addresses and their "
                "strides all multiples of 16"};
}

}  // namespace

bool transposes(Operation operation) {
  require(operation >= Operation::none && operation <= Operation::conjugate_transpose,
          "an operation must be CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C");
  return operation != Operation::none;
}

Matrix matrix_of(const MatrixArgument& argument, Operation operation, std::int64_t rows,
                 std::int64_t columns) {
  const bool is_transposed = transposes(operation);
  require(argument.leading_dimension >= std::max<std::int64_t>(1, is_transposed ? columns : rows),
          "a leading dimension must be at least 1, and at least the stored matrix's rows");
  const Matrix stored{argument.address, 1, argument.leading_dimension, argument.batch_stride};
  return is_transposed ? transposed(stored) : stored;
}

Matrix transposed(const Matrix& matrix) {
  return {matrix.address, matrix.column_stride, matrix.row_stride, matrix.batch_stride};
}

DataType scale_type_of(ComputeType compute) {
  switch (compute) {
    case ComputeType::f16:
    case ComputeType::f16_pedantic:
      return DataType::f16;
    case ComputeType::f32:
    case ComputeType::f32_pedantic:
    case ComputeType::f32_fast_f16:
    case ComputeType::f32_fast_bf16:
    case ComputeType::f32_fast_tf32:
    case ComputeType::f32_emulated:
      return DataType::f32;
    case ComputeType::f64:
    case ComputeType::f64_pedantic:
    case ComputeType::f64_emulated:
      return DataType::f64;
  }
  refuse("cublasComputeType_t " + std::to_string(static_cast<int>(compute)));
}

int bytes_of(Element element) {
  if (element == Element::f64) return 8;
  if (is_float8(element)) return 1;
  return element == Element::f16 || element == Element::bf16 ? 2 : 4;
}

Problem problem_of(const Product& product) {
  const std::initializer_list<std::int64_t> sizes = {product.m, product.n, product.k,
                                                     product.batches};
  require(std::min(sizes) >= 0, "a size or a batch count must not be negative");
  if (std::max(sizes) > kMaxExtent) refuse("sizes above " + std::to_string(kMaxExtent));
  Problem problem{.a = product.a,
                  .b = transposed(product.b),
                  .c = product.c,
                  .d = product.d,
                  .bias = product.bias,
                  .m = static_cast<std::int32_t>(product.m),
                  .n = static_cast<std::int32_t>(product.n),
                  .k = static_cast<std::int32_t>(product.k),
                  .batches = static_cast<std::int32_t>(product.batches),
                  .activation = product.activation};
  choose_types(product, problem);
  problem.alpha = scalar_of(product.alpha, problem.scale, product.scalars_are_on_device, 1);
  problem.beta = scalar_of(product.beta, problem.scale, product.scalars_are_on_device, 0);
  // A factor of 0 means that its matrices are not read, so they may be absent or hold NaN.
  if (problem.alpha.value == 0) problem.k = 0;
  if (problem.beta.value == 0) problem.c = {};

  // The kernels write quickest down a column, so they compute a row-major D as its transpose.
  if (problem.d.column_stride == 1 && problem.d.row_stride != 1 && problem.n > 1 &&
      !product.has_bias && !is_float8(problem.input)) {
    std::swap(problem.a, problem.b);
    std::swap(problem.m, problem.n);
    problem.c = transposed(problem.c);
    problem.d = transposed(problem.d);
  }
  const bool is_batched = problem.batches > 1;
  if (is_float8(problem.input)) {
    if (!is_batched) problem.a.batch_stride = problem.b.batch_stride = 0;
    require_float8_layout(problem, product.has_pointer_arrays);
  } else {
    align_unused_strides(problem.a, problem.m, problem.k, is_batched);
    align_unused_strides(problem.b, problem.n, problem.k, is_batched);
  }
  align_unused_strides(problem.c, problem.m, problem.n, is_batched);
  align_unused_strides(problem.d, problem.m, problem.n, is_batched);
  return problem;
}

Float8Problem float8_problem_of(const Product& product) {
  return {product.scales_of_a, product.scales_of_b, element_of(product.type_of_b),
          product.sums_quickly ? 1 : 0};
}

Problem with_16_bit_inputs(Problem problem) {
  if (!is_float8(problem.input)) return problem;
  problem.input = Element::f16;
  problem.k /= 2;
  for (Matrix* matrix : {&problem.a, &problem.b}) {
    matrix->row_stride /= 2;
    matrix->batch_stride /= 2;
  }
  return problem;
}

bool suits_tma(const Matrix& matrix) {
  const auto is_valid = [](std::int64_t stride) {
    return stride >= 0 && stride % 8 == 0 && stride < std::int64_t{1} << 39;
  };
  const auto [inner, outer] = std::minmax(matrix.row_stride, matrix.column_stride);
  return std::bit_cast<std::uintptr_t>(matrix.address) % 16 == 0 && inner == 1 && is_valid(outer) &&
         is_valid(matrix.batch_stride);
}

bool can_store_by_tma(const Problem& problem) {
  // The TMA writes whole pieces of 16 bytes, even past the end of a column.
  return bytes_of(problem.output) == 2 && problem.c.address == nullptr &&
         problem.activation == Activation::none && problem.d.row_stride == 1 &&
         problem.m % 8 == 0 && suits_tma(problem.d) &&
         (problem.batches == 1 || problem.d.batch_stride != 0);
}

}  // namespace hgemmsim::blas
