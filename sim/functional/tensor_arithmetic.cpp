#include "sim/functional/tensor_arithmetic.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "sim/functional/lane_math.hpp"
#include "sim/functional/number_formats.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::functional {
namespace {

constexpr int kMaxDepth = 16;
constexpr int kMaxFloat8Depth = 2 * kMaxDepth;
constexpr int kF32ExponentFloor = -133;

/// An addend. `scale` is its exponent as the hardware sees it, without normalising.
struct Term {
  Number value;
  int scale = 0;
};

Term product_term(const Number& a, const Number& b, int point) {
  Number product{std::max(a.kind, b.kind), a.negative != b.negative, a.significand * b.significand,
                 a.exponent + b.exponent};
  if (product.kind == Number::Kind::infinite && (a.is_zero() || b.is_zero())) {
    product.kind = Number::Kind::nan;
  }
  return {product, product.exponent + point};
}

std::optional<Number> special_sum(std::span<const Term> terms) {
  std::optional<Number> sum;
  for (const Term& term : terms) {
    if (term.value.kind == Number::Kind::finite) continue;
    if (term.value.kind == Number::Kind::nan || (sum && sum->negative != term.value.negative)) {
      return Number{.kind = Number::Kind::nan};
    }
    sum = term.value;
  }
  return sum;
}

/// A fused sum: aligns the terms to the largest exponent, truncates each, adds them exactly and
/// rounds once. It leaves FusedSum::terms empty.
FusedSum fused_sum(std::span<const Term> terms, Type accumulator, int kept_bits,
                   const TensorArithmetic& arithmetic) {
  const bool f16 = accumulator == Type::f16;
  const Rounding rounding = f16 ? Rounding::nearest : Rounding::zero;
  if (const auto special = special_sum(terms))
    return {.total = *special, .result = static_cast<U32>(pack(*special, accumulator, rounding))};

  int largest = f16 ? arithmetic.f16_exponent_floor : kF32ExponentFloor;
  for (const Term& term : terms) {
    if (!term.value.is_zero()) largest = std::max(largest, term.scale);
  }
  const int unit = largest - kept_bits;
  S64 sum = 0;
  for (const auto& [value, scale] : terms) {
    const auto cut = static_cast<S64>(value.exponent >= unit
                                          ? shift_left(value.significand, value.exponent - unit)
                                          : shift_right(value.significand, unit - value.exponent));
    sum += value.negative ? -cut : cut;
  }
  const Number total{
      .negative = sum < 0, .significand = static_cast<U64>(std::abs(sum)), .exponent = unit};
  // Overflow gives infinity, even when the sum is otherwise rounded toward zero.
  const bool overflows = sum != 0 && 64 - std::countl_zero(total.significand) + unit > 128;
  const U32 bits = pack(total, accumulator, overflows ? Rounding::nearest : rounding);
  return {{}, unit, total, unpack(bits, accumulator).is_zero() ? 0 : bits};
}

/// Value `v` of a lane's fragment of halves.
U32 half_at(std::span<const Row* const> fragment, int lane, int v) {
  return (*fragment[v / 2])[lane] >> 16 * (v % 2) & 0xffff;
}

/// Element k of row `line` of A, or of column `line` of B, in m8n8k4.
U32 octet_factor(std::span<const Row* const> fragment, bool across, int lane, int line, int k) {
  const FragmentPlace place = octet::factor_place(across, lane, line, k);
  return half_at(fragment, place.lane, place.index);
}

/// Collects the row of A and the column of B that make value `v` of a lane's accumulator.
void gather_factors(const MmaOperands& operands, int lane, int v, U32* a, U32* b) {
  const MatrixShape& shape = operands.shape;
  const bool f32 = operands.accumulator == Type::f32;
  for (int k = 0; k < shape.k; ++k) {
    if (shape.m == 8) {
      const int value = shape.step * (f32 ? 2 : 4) + v;
      a[k] = octet_factor(operands.a, shape.a_column_major, lane, octet::row(lane, value, f32), k);
      b[k] = octet_factor(operands.b, shape.b_row_major, lane, octet::column(lane, value, f32), k);
    } else {
      const int column = 2 * (lane % 4) + v % 2;
      a[k] = half_at(operands.a, lane / 4 * 4 + k % 8 / 2, k / 8 * 4 + v / 2 * 2 + k % 2);
      b[k] = half_at(operands.b, column * 4 + k % 8 / 2, k / 8 * 2 + k % 2);
    }
  }
}

}  // namespace

Number unpack_float8(U64 bits, bool is_e5m2) {
  Number number = unpack(bits, is_e5m2 ? Type::e5m2 : Type::e4m3);
  if (is_e5m2) {
    number.significand *= 2;
    --number.exponent;
  }
  return number;
}

std::size_t products_per_sum(Type factor, const TensorArithmetic& arithmetic) {
  // A tf32 product uses two of the adder's inputs, and two products of 8-bit floats share one.
  const int inputs = std::min(arithmetic.products_per_sum, kMaxDepth) * (is_float8(factor) ? 2 : 1);
  return factor == Type::tf32 ? divide_up(inputs, 2) : inputs;
}

U32 tensor_dot(std::span<const Number> a, std::span<const Number> b, U32 c, Type factor,
               Type accumulator, const TensorArithmetic& arithmetic, std::vector<FusedSum>* log) {
  const bool is_narrow = is_float8(factor);
  const std::size_t block = products_per_sum(factor, arithmetic);
  const int point = 2 * fraction_bits(is_narrow ? Type::e4m3 : factor);
  const int kept_bits = is_narrow ? arithmetic.fp8_fraction_bits : arithmetic.fraction_bits;
  for (std::size_t first = 0; first < a.size(); first += block) {
    std::array<Term, kMaxFloat8Depth + 1> terms;
    const Number addend = unpack(c, accumulator);
    terms[0] = {addend, addend.exponent + fraction_bits(accumulator)};
    const std::size_t count = std::min(block, a.size() - first);
    for (std::size_t k = 0; k < count; ++k)
      terms[k + 1] = product_term(a[first + k], b[first + k], point);
    const FusedSum sum =
        fused_sum(std::span(terms).first(count + 1), accumulator, kept_bits, arithmetic);
    c = sum.result;
    if (is_narrow && accumulator == Type::f32 &&
        unpack(c, accumulator).kind == Number::Kind::finite)
      c &= float8_sum_mask(arithmetic);
    if (log == nullptr) continue;
    log->push_back({{}, sum.unit, sum.total, c});
    for (std::size_t i = 0; i <= count; ++i) log->back().terms.push_back(terms[i].value);
  }
  return c;
}

U32 tensor_dot(std::span<const U32> a, std::span<const U32> b, U32 c, Type accumulator,
               const TensorArithmetic& arithmetic) {
  const auto unpacked = [](std::span<const U32> halves) {
    std::array<Number, kMaxDepth> numbers;
    for (std::size_t k = 0; k < halves.size(); ++k) numbers.at(k) = unpack(halves[k], Type::f16);
    return numbers;
  };
  return tensor_dot({unpacked(a).data(), a.size()}, {unpacked(b).data(), b.size()}, c, Type::f16,
                    accumulator, arithmetic);
}

void tensor_mma(const MmaOperands& operands, const TensorArithmetic& arithmetic, MmaResult& d) {
  const bool f32 = operands.accumulator == Type::f32;
  const int values = f32 && operands.shape.m == 8 ? 2 : 4;
  const std::size_t depth = operands.shape.k;
  d = {};
  for (int lane = 0; lane < kWarpSize; ++lane) {
    for (int v = 0; v < values; ++v) {
      std::array<U32, kMaxDepth> a;
      std::array<U32, kMaxDepth> b;
      gather_factors(operands, lane, v, a.data(), b.data());
      const U32 c = f32 ? (*operands.c[v])[lane] : half_at(operands.c, lane, v);
      const U32 sum =
          tensor_dot({a.data(), depth}, {b.data(), depth}, c, operands.accumulator, arithmetic);
      d[f32 ? v : v / 2][lane] |= f32 ? sum : sum << 16 * (v % 2);
    }
  }
}

}  // namespace hgemmsim::functional
