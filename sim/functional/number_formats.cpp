#include "sim/functional/number_formats.hpp"

#include <algorithm>

#include "sim/functional/lane_math.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::functional {
namespace {

struct FloatFormat {
  int exponent_bits, fraction_bits;
  int padding = 0;           ///< Zeros below the fraction.
  bool has_infinity = true;  ///< If false, only the highest code is special, and is the NaN.

  int least_exponent() const { return 2 - (1 << (exponent_bits - 1)) - fraction_bits; }
  U64 sign() const { return U64{1} << (exponent_bits + fraction_bits); }
  U64 infinity() const { return sign() - (has_infinity ? U64{1} << fraction_bits : 1); }
};

FloatFormat format_of(Type type) {
  switch (type) {
    case Type::f16:
    case Type::f16x2:
      return {5, 10};
    case Type::bf16:
    case Type::bf16x2:
      return {8, 7};
    case Type::tf32:
      return {8, 10, 13};
    case Type::f64:
      return {11, 52};
    case Type::e4m3:
    case Type::e4m3x2:
      return {4, 3, 0, false};
    case Type::e5m2:
    case Type::e5m2x2:
      return {5, 2};
    default:
      return {8, 23};
  }
}

bool rounds_outwards(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::down : Rounding::up);
}

/// The magnitude in units of 2^exponent, which must fit 64 bits.
U64 round_to_units(const Number& number, int exponent, Rounding rounding) {
  const int dropped = exponent - number.exponent;
  if (dropped <= 0) return shift_left(number.significand, -dropped);
  const U64 kept = shift_right(number.significand, dropped);
  const bool half = (shift_right(number.significand, dropped - 1) & 1) != 0;
  const bool sticky = (number.significand & ~shift_left(~U64{0}, dropped - 1)) != 0;
  if (rounding == Rounding::nearest) return kept + (half && (sticky || (kept & 1) != 0));
  if (rounding == Rounding::nearest_away) return kept + half;
  return kept + (rounds_outwards(rounding, number.negative) && (half || sticky));
}

/// One more than the exponent of the leading bit.
int magnitude_bits(const Number& number) {
  return 64 - std::countl_zero(number.significand) + number.exponent;
}

U64 float_magnitude(const Number& number, const FloatFormat& format, Rounding rounding) {
  if (number.kind == Number::Kind::infinite) return format.infinity();
  if (number.significand == 0) return 0;
  const int unit =
      std::max(magnitude_bits(number) - 1 - format.fraction_bits, format.least_exponent());
  // The hidden bit, and a carry out of the fraction, each add one to the exponent field.
  const U64 bits = (static_cast<U64>(unit - format.least_exponent()) << format.fraction_bits) +
                   round_to_units(number, unit, rounding);
  if (bits < format.infinity()) return bits;
  const bool overflows = rounding == Rounding::nearest || rounding == Rounding::nearest_away ||
                         rounds_outwards(rounding, number.negative);
  return overflows ? format.infinity() : format.infinity() - 1;
}

U64 pack_integer(const Number& number, Type type, Rounding rounding) {
  const U64 top_bit = U64{1} << (type_bits(type) - 1);
  const bool huge = number.kind == Number::Kind::infinite ||
                    (number.significand != 0 && magnitude_bits(number) > 64);
  const U64 magnitude = huge ? ~U64{0} : round_to_units(number, 0, rounding);
  if (!is_signed_integer(type)) return number.negative ? 0 : std::min(magnitude, 2 * top_bit - 1);
  return number.negative ? 0 - std::min(magnitude, top_bit) : std::min(magnitude, top_bit - 1);
}

U64 extend_integer(U64 bits, Type type) {
  return is_signed_integer(type) ? extract_field<S64>(bits, 0, type_bits(type))
                                 : extract_field<U64>(bits, 0, type_bits(type));
}

/// Double precision keeps the sign and the payload of a NaN, and makes it quiet.
U64 convert_nan(const Number& nan, Type from, Type to) {
  const bool is_double = from == Type::f64 || to == Type::f64;
  if (is_integer(to)) {
    const bool wide = is_double || type_bits(to) == 64;
    return wide ? extend_integer(U64{1} << (type_bits(to) - 1), to) : 0;
  }
  if (!is_double) return pack(nan, to, Rounding::nearest);
  const FloatFormat format = format_of(to);
  const U64 payload = nan.significand << (64 - fraction_bits(from)) | U64{1} << 63;
  return (nan.negative ? format.sign() : 0) | format.infinity() |
         payload >> (64 - format.fraction_bits);
}

}  // namespace

int fraction_bits(Type type) { return format_of(type).fraction_bits; }

Number unpack(U64 bits, Type type) {
  if (is_integer(type)) {
    const U64 value = extend_integer(bits, type);
    const bool negative = is_signed_integer(type) && value >> 63 != 0;
    return {.negative = negative, .significand = negative ? 0 - value : value};
  }
  const FloatFormat format = format_of(type);
  bits >>= format.padding;
  const U64 magnitude = bits & (format.sign() - 1);
  const auto field = static_cast<int>(magnitude >> format.fraction_bits);
  const int scale = std::max(field - 1, 0);
  Number number{.negative = (bits & format.sign()) != 0,
                .significand = magnitude - (static_cast<U64>(scale) << format.fraction_bits),
                .exponent = format.least_exponent() + scale};
  if (magnitude >= format.infinity()) number.kind = Number::Kind::nan;
  if (magnitude == format.infinity() && format.has_infinity) number.kind = Number::Kind::infinite;
  return number;
}

U64 pack(const Number& number, Type type, Rounding rounding) {
  if (is_integer(type)) return pack_integer(number, type, rounding);
  const FloatFormat format = format_of(type);
  if (number.kind == Number::Kind::nan) return (format.sign() - 1) << format.padding;
  const U64 sign = number.negative ? format.sign() : 0;
  return (sign | float_magnitude(number, format, rounding)) << format.padding;
}

U64 convert(U64 bits, Type from, Type to, const Modifiers& modifiers) {
  if (is_integer(from) && is_integer(to) && !modifiers.saturate) {
    return extend_integer(extend_integer(bits, from), to);
  }
  Number number = unpack(bits, from);
  // cvt.rna is compiled to integer arithmetic. It only truncates a NaN, and .satfinite then
  // subtracts one ulp, as from an infinity.
  if (number.kind == Number::Kind::nan && modifiers.rounding == Rounding::nearest_away) {
    const int padding = format_of(to).padding;
    return ((bits >> padding) - (modifiers.finite ? 1 : 0)) << padding;
  }
  if (number.kind == Number::Kind::nan) return convert_nan(number, from, to);
  if (modifiers.to_integral && number.exponent < 0) {
    number.significand = round_to_units(number, 0, modifiers.rounding);
    number.exponent = 0;
  }
  if (modifiers.relu && number.negative) return 0;
  const U64 result = pack(number, to, modifiers.rounding);
  const bool overflowed = modifiers.finite && unpack(result, to).kind != Number::Kind::finite;
  return overflowed ? result - (U64{1} << format_of(to).padding) : result;
}

}  // namespace hgemmsim::functional
