#include "sim/functional/directed_rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hgemmsim::functional {
namespace {

__extension__ using U128 = unsigned __int128;

/// An exact intermediate result. Where bits were dropped, the lowest bit is a sticky bit.
struct WideNumber {
  bool negative = false;
  U128 significand = 0;
  int exponent = 0;
};

int wide_bit_width(U128 value) {
  const U64 high = value >> 64;
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<U64>(value));
}

U128 shift_right_sticky(U128 value, int bits) {
  if (bits >= 128) return value != 0 ? 1 : 0;
  return value >> bits | (value >> bits << bits != value ? 1 : 0);
}

/// The same value, with a significand of `bits` bits.
WideNumber widened_to(WideNumber number, int bits) {
  const int shift = bits - wide_bit_width(number.significand);
  return {number.negative, number.significand << shift, number.exponent - shift};
}

WideNumber exact_product(const WideNumber& a, const WideNumber& b) {
  return {a.negative != b.negative, a.significand * b.significand, a.exponent + b.exponent};
}

/// IEEE 754: an exact zero sum of opposite signs is negative only when rounding down.
WideNumber sticky_sum(WideNumber a, WideNumber b, Rounding rounding) {
  constexpr int kSumBits = 126;
  const bool zero_is_negative = a.negative == b.negative ? a.negative : rounding == Rounding::down;
  if (a.significand == 0) std::swap(a, b);
  if (b.significand != 0) {
    a = widened_to(a, kSumBits);
    b = widened_to(b, kSumBits);
    if (std::pair(a.exponent, a.significand) < std::pair(b.exponent, b.significand))
      std::swap(a, b);
    const U128 aligned = shift_right_sticky(b.significand, a.exponent - b.exponent);
    a.significand = a.negative == b.negative ? a.significand + aligned : a.significand - aligned;
  }
  if (a.significand == 0) a.negative = zero_is_negative;
  return a;
}

WideNumber sticky_quotient(WideNumber a, const WideNumber& b) {
  a = widened_to(a, 126);
  const U128 quotient = a.significand / b.significand;
  return {a.negative != b.negative, quotient | (quotient * b.significand != a.significand ? 1 : 0),
          a.exponent - b.exponent};
}

WideNumber sticky_root(WideNumber a) {
  a = widened_to(a, 124);
  if (a.exponent % 2 != 0) a = widened_to(a, 125);
  U128 root = 0;
  for (U128 bit = U128{1} << 62; bit != 0; bit >>= 1) {
    if ((root | bit) * (root | bit) <= a.significand) root |= bit;
  }
  return {false, root | (root * root != a.significand ? 1 : 0), a.exponent / 2};
}

/// A fast path for the fma.rm.f32 in every expf(). A double holds the product exactly, and Knuth's
/// TwoSum gives the error of the sum, so the side on which `nearest` lies is known.
U32 step_from_nearest(std::span<const U64> operands, U32 nearest, Rounding rounding) {
  const auto value = [](U64 bits) -> double { return std::bit_cast<float, U32>(bits); };
  const double product = value(operands[0]) * value(operands[1]);
  const double addend = value(operands[2]);
  const double sum = product + addend;
  const double addend_in_sum = sum - product;
  const double error = (product - (sum - addend_in_sum)) + (addend - addend_in_sum);
  const double excess = (sum - value(nearest)) + error;
  const bool negative = value(nearest) < 0;
  const bool rounds_outwards = rounding == (negative ? Rounding::down : Rounding::up);
  if (excess == 0 || ((excess < 0) == negative) != rounds_outwards) return nearest;
  return rounds_outwards ? nearest + 1 : nearest - 1;
}

}  // namespace

U64 round_directed(Arithmetic operation, std::span<const U64> operands, U64 nearest, Type type,
                   Rounding rounding) {
  if (operation == Arithmetic::fused_multiply_add && type == Type::f32 &&
      std::isnormal(std::bit_cast<float, U32>(nearest)))
    return step_from_nearest(operands, nearest, rounding);

  std::array<WideNumber, 3> in{{{}, {.significand = 1}, {.significand = 1}}};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Number number = unpack(operands[i], type);
    if (number.kind != Number::Kind::finite) return nearest;
    in[i] = {number.negative, number.significand, number.exponent};
  }
  const auto& [a, b, c] = in;
  WideNumber exact;
  switch (operation) {
    case Arithmetic::sum:
      exact = sticky_sum(a, b, rounding);
      break;
    case Arithmetic::product:
      exact = exact_product(exact_product(a, b), c);
      break;
    case Arithmetic::fused_multiply_add:
      exact = sticky_sum(exact_product(a, b), c, rounding);
      break;
    case Arithmetic::quotient:
      if (a.significand == 0 || b.significand == 0) return nearest;
      exact = sticky_quotient(a, b);
      break;
    case Arithmetic::square_root:
      if (a.significand == 0 || a.negative) return nearest;
      exact = sticky_root(a);
  }
  const int dropped = std::max(wide_bit_width(exact.significand) - 64, 0);
  return pack({.negative = exact.negative,
               .significand = static_cast<U64>(shift_right_sticky(exact.significand, dropped)),
               .exponent = exact.exponent + dropped},
              type, rounding);
}

}  // namespace hgemmsim::functional
