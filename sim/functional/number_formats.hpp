#pragma once

#include "sim/functional/step.hpp"

// Exact conversions between any two types, one value at a time.
namespace hgemmsim::functional {

/// (-1)^negative * significand * 2^exponent, or a special value.
struct Number {
  enum class Kind : std::uint8_t { finite, infinite, nan };

  Kind kind = Kind::finite;
  bool negative = false;
  U64 significand = 0;
  int exponent = 0;

  bool is_zero() const { return kind == Kind::finite && significand == 0; }
};

/// The bits after the point in a floating-point type.
int fraction_bits(Type type);

/// The value of the low bits of `bits`. A float's significand is as it is stored, with its hidden
/// bit: that of a subnormal is not normalised.
Number unpack(U64 bits, Type type);

/// Encodes a number as `type`, rounding once. An integer saturates and is extended to 64 bits; a
/// NaN becomes the GPU's canonical NaN.
U64 pack(const Number& number, Type type, Rounding rounding);

/// The result of cvt, except for flushing subnormals and .sat of floats.
U64 convert(U64 bits, Type from, Type to, const Modifiers& modifiers);

}  // namespace hgemmsim::functional
