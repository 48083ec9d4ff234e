#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>

#include "sim/base/half.hpp"
#include "sim/functional/step.hpp"

// Per-lane arithmetic that is too long for a line of lane_ops.def. The common operations are free
// of branches, so that loops over them vectorise.
namespace hgemmsim::functional {

constexpr U32 kSignBit = 0x80000000;
constexpr U32 kFloatNan = 0x7fffffff;
constexpr U32 kFloatInfinity = 0x7f800000;

constexpr U32 bits_of(float value) { return std::bit_cast<U32>(value); }
constexpr U64 bits_of(double value) { return std::bit_cast<U64>(value); }
constexpr float float_of(U32 bits) { return std::bit_cast<float>(bits); }

/// Every NaN that the GPU computes in single precision has the same bits.
constexpr U32 canonical_bits(float value) {
  return (bits_of(value) & ~kSignBit) > kFloatInfinity ? kFloatNan : bits_of(value);
}

/// NaN propagation in double precision: a NaN operand is returned, made quiet. b has priority, then
/// c, then a.
inline double with_nan_of(double result, double a, double b = 0, double c = 0) {
  constexpr U64 kQuietBit = U64{1} << 51;
  U64 nan = 0xfff8000000000000;
  for (const double operand : {a, c, b}) nan = std::isnan(operand) ? bits_of(operand) : nan;
  return std::isnan(result) ? std::bit_cast<double>(nan | kQuietBit) : result;
}

constexpr U64 join_words(U32 low, U32 high) { return U64{high} << 32 | low; }
constexpr U32 low_bits(U32 count) { return count >= 32 ? ~0U : (1U << (count & 31)) - 1; }

/// A 32-bit sum and the number of carries out of it.
struct CarriedSum {
  U32 value;
  U32 carries;
};

constexpr CarriedSum carried_sum(U32 a, U32 b, U32 c, U32 d) {
  const U32 ab = a + b;
  const U32 abc = ab + c;
  const U32 all = abc + d;
  return {all, (ab < a ? 1U : 0U) + (abc < ab ? 1U : 0U) + (all < abc ? 1U : 0U)};
}

constexpr U64 high_product(U64 a, U64 b) {
  const U64 middle = (a >> 32) * (b & ~0U) + ((a & ~0U) * (b & ~0U) >> 32);
  const U64 other_middle = (a & ~0U) * (b >> 32) + (middle & ~0U);
  return (a >> 32) * (b >> 32) + (middle >> 32) + (other_middle >> 32);
}

constexpr U64 signed_high_product(U64 a, U64 b) {
  return high_product(a, b) - (a >> 63) * b - (b >> 63) * a;
}

/// Division by zero gives all ones, as the compiler's sequences do.
template <class T>
constexpr T quotient(T a, T b) {
  if (b == 0) return ~T{0};
  return std::is_signed_v<T> && b == ~T{0} ? 0 - static_cast<U64>(a) : a / b;
}

template <class T>
constexpr T modulo(T a, T b) {
  if (b == 0) return ~T{0};
  return std::is_signed_v<T> && b == ~T{0} ? 0 : a % b;
}

/// A three-input lookup table, as in LOP3: each result bit is bit 4a + 2b + c of `table`.
constexpr U32 look_up_bits(U32 a, U32 b, U32 c, U32 table) {
  const auto choose = [](U32 which, U32 one, U32 zero) { return (which & one) | (~which & zero); };
  const auto by_c = [&](int entry) {
    return choose(c, 0 - (table >> (entry + 1) & 1), 0 - (table >> entry & 1));
  };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

constexpr U32 permute_bytes(U32 a, U32 b, U32 selectors) {
  const auto pick = [&](int position) {
    const U32 selector = selectors >> 4 * position;
    const U32 byte = ((selector & 4) != 0 ? b : a) >> 8 * (selector & 3) & 0xff;
    return ((selector & 8) != 0 ? (0 - (byte >> 7)) & 0xff : byte) << 8 * position;
  };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

/// Shifts by any distance, where C++ allows only those below the width.
template <class T>
constexpr T shift_left(T value, U32 distance) {
  constexpr U32 kLast = 8 * sizeof(T) - 1;
  return (value << (distance & kLast)) & (distance > kLast ? T{0} : ~T{0});
}

template <class T>
constexpr T shift_right(T value, U32 distance) {
  constexpr U32 kLast = 8 * sizeof(T) - 1;
  if constexpr (std::is_signed_v<T>) return value >> (distance > kLast ? kLast : distance);
  return (value >> (distance & kLast)) & (distance > kLast ? T{0} : ~T{0});
}

template <class T>
constexpr T extract_field(T value, U32 position, U32 length) {
  using Unsigned = std::make_unsigned_t<T>;
  const Unsigned mask = ~shift_left(~Unsigned{0}, length);
  const Unsigned field = shift_right(value, position) & mask;
  const bool negative =
      std::is_signed_v<T> && length != 0 && (shift_right(value, position + length - 1) & 1) != 0;
  return negative ? field | ~mask : field;
}

template <class T>
constexpr T insert_field(T field, T into, U32 position, U32 length) {
  const T mask = shift_left<T>(~shift_left(~T{0}, length), position);
  return (shift_left(field, position) & mask) | (into & ~mask);
}

constexpr U64 reverse_bits(U64 value) {
  U64 mask = ~U64{0};
  for (int width = 32; width > 0; width /= 2) {
    mask ^= mask << width;
    value = (value >> width & mask) | (value << width & ~mask);
  }
  return value;
}

/// The outcomes of a comparison. A condition is a set of them.
enum Outcome : U32 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

template <class T>
constexpr bool satisfies(T a, T b, U32 condition) {
  const U32 ordered = (a < b ? kLess : 0U) | (a == b ? kEqual : 0U) | (a > b ? kGreater : 0U);
  return ((ordered == 0 ? kUnordered : ordered) & condition) != 0;
}

/// A NaN loses to a number, and -0 is less than +0.
template <class T>
T float_min(T a, T b) {
  if (a == b) return std::bit_cast<T>(bits_of(a) | bits_of(b));
  return a < b || std::isnan(b) ? a : b;
}

template <class T>
T float_max(T a, T b) {
  return -float_min(-a, -b);
}

/// Rounds `rounded + error` to odd. This avoids double rounding: rounding the result to a format
/// with at least two bits fewer equals rounding the exact value.
template <class T, class Error>
T round_to_odd(T rounded, Error error) {
  const auto bits = bits_of(rounded);
  const bool inexact = error < 0 || error > 0;
  const bool overshot = (error < 0) != std::signbit(rounded);
  return std::bit_cast<T>(inexact ? (bits - (overshot ? 1 : 0)) | 1 : bits);
}

template <class T>
T sum_to_odd(T a, T b) {
  const T sum = a + b;
  const T b_part = sum - a;
  return round_to_odd(sum, (a - (sum - b_part)) + (b - b_part));
}

inline U32 half_fma(U32 a, U32 b, U32 c) {
  return float_to_half(sum_to_odd(half_to_float(a) * half_to_float(b), half_to_float(c)));
}

inline U32 bfloat_fma(U32 a, U32 b, U32 c) {
  const auto sum =
      sum_to_odd<double>(double{bfloat_to_float(a)} * bfloat_to_float(b), bfloat_to_float(c));
  const auto narrow = static_cast<float>(sum);
  return float_to_bfloat(round_to_odd(narrow, sum - narrow));
}

constexpr U32 join_halves(U32 low, U32 high) { return (low & 0xffff) | high << 16; }

constexpr U32 flush_half(U32 half) { return (half & 0x7c00) == 0 ? half & 0x8000 : half; }

/// Clamps a 16-bit float to [+0, limit].
constexpr U32 clamp_half(U32 half, U32 limit, U32 infinity, U32 for_nan) {
  const U32 magnitude = half & 0x7fff;
  if (magnitude > infinity) return for_nan;
  return (half & 0x8000) != 0 ? 0 : std::min(magnitude, limit);
}

/// FCHK: whether the fast path for a / b could overflow, underflow or meet a special value.
constexpr bool division_needs_care(U32 a, U32 b) {
  const S32 a_exponent = static_cast<S32>(a >> 23 & 0xff) - 127;
  const S32 b_exponent = static_cast<S32>(b >> 23 & 0xff) - 127;
  return a_exponent <= -103 || a_exponent >= 128 || b_exponent <= -126 || b_exponent >= 125 ||
         a_exponent - b_exponent <= -125 || a_exponent - b_exponent >= 127;
}

}  // namespace hgemmsim::functional
