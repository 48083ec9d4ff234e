#include "sim/functional/special_functions.hpp"

#include <span>

#include "sim/functional/lane_math.hpp"
#include "sim/functional/special_function_tables.hpp"

namespace hgemmsim::functional::estimate {
namespace {

constexpr int kFractionBits = 23;
constexpr int kOffsetBits = 17;
constexpr U32 kOne = 0x3f800000;

struct Argument {
  explicit Argument(U32 bits)
      : sign(bits & kSignBit),
        exponent(static_cast<int>(bits >> kFractionBits & 0xff) - 127),
        fraction(bits & low_bits(kFractionBits)) {}

  bool is_zero() const { return exponent == -127; }
  bool is_special() const { return exponent == 128; }
  bool is_nan() const { return is_special() && fraction != 0; }
  /// The magnitude in units of 2^-`point`, truncated, and modulo 2^32.
  U32 fixed_point(int point) const {
    const U32 significand = fraction | 1U << kFractionBits;
    const int shift = exponent + point - kFractionBits;
    return shift >= 0 ? shift_left(significand, shift) : shift_right(significand, -shift);
  }

  U32 sign;
  int exponent;
  U32 fraction;
};

/// offset^2 / 2^19, from a squarer that drops the low bits of each partial product.
S64 truncated_square(U32 offset) {
  U32 sum = 0;
  for (int bit = 0; bit < kOffsetBits; ++bit) sum += (offset >> bit & 1) * (offset >> (18 - bit));
  return sum / 2;
}

/// Piecewise quadratic interpolation. The upper bits of `position` select the table entry, and the
/// others are the offset within its interval.
S64 interpolate(const Table& table, U32 position) {
  const Parabola& piece = table.pieces[position >> kOffsetBits];
  const U32 offset = position & low_bits(kOffsetBits);
  return (S64{piece.constant} << table.constant_shift) + table.bias + S64{piece.linear} * offset +
         piece.quadratic * truncated_square(offset);
}

/// magnitude * 2^exponent, truncated to a normal f32 or flushed to zero.
U32 truncate_to_float(U64 magnitude, int exponent) {
  if (magnitude == 0) return 0;
  const int zeros = std::countl_zero(magnitude);
  const int field = exponent + 63 - zeros + 127;
  if (field >= 0xff) return kFloatInfinity;
  return field <= 0 ? 0 : field << kFractionBits | magnitude << zeros << 1 >> (64 - kFractionBits);
}

/// The argument's position in the table of sqrt or rsqrt, which spans [1, 4).
U32 root_position(const Argument& x) { return (x.exponent & 1) << kFractionBits | x.fraction; }

U32 sine_of_quadrant(U32 position, U32 sign) {
  const U32 quadrant = position >> kFractionBits;
  const U32 within = (quadrant % 2 != 0 ? ~position : position) & low_bits(kFractionBits);
  return ((quadrant & 2) << 30 ^ sign) | truncate_to_float(interpolate(kSine, within), -37);
}

}  // namespace

U32 rcp(U32 x) {
  const Argument a(x);
  if (a.is_special()) return a.is_nan() ? kFloatNan : a.sign;
  if (a.is_zero()) return a.sign | kFloatInfinity;
  return a.sign | truncate_to_float(interpolate(kReciprocal, 2 * a.fraction), -40 - a.exponent);
}

U32 rsqrt(U32 x) {
  const Argument a(x);
  if (a.is_zero()) return a.sign | kFloatInfinity;
  if (a.is_special() || a.sign != 0) return x == kFloatInfinity ? 0 : kFloatNan;
  const U32 position = root_position(a);
  const S64 root = position == 0 ? S64{1} << 40 : interpolate(kReciprocalRoot, position);
  return truncate_to_float(root, -40 - (a.exponent >> 1));
}

U32 sqrt(U32 x) {
  const Argument a(x);
  if (a.is_zero()) return a.sign;
  if (a.is_special() || a.sign != 0) return x == kFloatInfinity ? x : kFloatNan;
  return truncate_to_float(interpolate(kRoot, root_position(a)), -40 + (a.exponent >> 1));
}

U32 ex2(U32 x) {
  const Argument a(x);
  if (a.is_nan()) return kFloatNan;
  if (a.exponent >= 7) return a.sign != 0 ? 0 : kFloatInfinity;
  U32 power = a.fixed_point(kFractionBits);
  // Only a whole number is negated exactly.
  if (a.sign != 0) power = (power & low_bits(kFractionBits)) == 0 ? 0 - power : ~power;
  return truncate_to_float(interpolate(kPowerOfTwo, power & low_bits(kFractionBits)),
                           (static_cast<S32>(power) >> kFractionBits) - 38);
}

U32 lg2(U32 x) {
  const Argument a(x);
  if (a.is_zero()) return kSignBit | kFloatInfinity;
  if (a.is_special() || a.sign != 0) return x == kFloatInfinity ? x : kFloatNan;
  if (x == kOne) return 0;
  const S64 sum = (S64{a.exponent} << 36) + (interpolate(kLogarithm, a.fraction) >> 2);
  return sum < 0 ? kSignBit | truncate_to_float(~sum, -36) : truncate_to_float(sum, -36);
}

U32 sin(U32 x) {
  const Argument a(x);
  return a.is_special() ? kFloatNan : sine_of_quadrant(a.fixed_point(kFractionBits + 2), a.sign);
}

U32 cos(U32 x) {
  const Argument a(x);
  if (a.is_special()) return kFloatNan;
  return sine_of_quadrant(a.fixed_point(kFractionBits + 2) + (1U << kFractionBits), 0);
}

U32 tanh(U32 x) {
  // log2 of the number of table entries in each binade, from 2^-8 up.
  constexpr std::array kPieceBits = {0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 3};
  const Argument a(x);
  const int binade = a.exponent + 8;
  if (binade < 0) return x;
  if (binade >= std::ssize(kPieceBits)) return a.is_nan() ? kFloatNan : a.sign | kOne;
  U32 position = a.fraction >> (kFractionBits - kOffsetBits - kPieceBits[binade]);
  for (const int bits : std::span(kPieceBits).first(binade)) position += 1U << (kOffsetBits + bits);
  return a.sign | truncate_to_float(interpolate(kHyperbolicTangent, position), -41);
}

}  // namespace hgemmsim::functional::estimate
