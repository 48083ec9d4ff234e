#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/functional/fragment_layout.hpp"
#include "sim/functional/number_formats.hpp"

// The bit-exact reference model of tensor-core arithmetic. tensor_vector-inl.hpp is the vectorised
// form. docs/execution.md states the rule and its sources.
namespace hgemmsim::functional {

/// An e4m3 or an e5m2 value, with three fraction bits either way, so that the two can be mixed.
Number unpack_float8(U64 bits, bool is_e5m2);

/// The bits that remain of an f32 sum of products of 8-bit floats.
inline U32 float8_sum_mask(const TensorArithmetic& arithmetic) {
  return ~0U << std::max(23 - arithmetic.fp8_fraction_bits, 0);
}

/// One fused sum of a dot product, as the tensor core forms it.
struct FusedSum {
  std::vector<Number> terms;  ///< The addend, and then each exact product.
  int unit = 0;               ///< Each term is truncated to a multiple of 2^unit.
  Number total;               ///< The sum of the truncated terms.
  U32 result = 0;             ///< The bits of the total after rounding.
};

/// The number of products in one fused sum.
std::size_t products_per_sum(Type factor, const TensorArithmetic& arithmetic);

/// The dot product c + a . b for inputs of f16, bf16, tf32 or an 8-bit float. c and the result have
/// the type `accumulator`, f16 or f32. If there is a `log`, each fused sum is appended to it.
U32 tensor_dot(std::span<const Number> a, std::span<const Number> b, U32 c, Type factor,
               Type accumulator, const TensorArithmetic& arithmetic,
               std::vector<FusedSum>* log = nullptr);

/// The same dot product for at most 16 pairs of f16, given as bits.
U32 tensor_dot(std::span<const U32> a, std::span<const U32> b, U32 c, Type accumulator,
               const TensorArithmetic& arithmetic);

/// The fragments of one mma instruction.
struct MmaOperands {
  MatrixShape shape;
  Type accumulator = Type::f32;
  std::array<const Row*, 4> a{};
  std::array<const Row*, 2> b{};
  std::array<const Row*, 4> c{};
};
using MmaResult = std::array<Row, 4>;
using MmaTarget = std::span<Row, 4>;

void tensor_mma(const MmaOperands& operands, const TensorArithmetic& arithmetic, MmaResult& d);

}  // namespace hgemmsim::functional
