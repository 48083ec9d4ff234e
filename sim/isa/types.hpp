#pragma once

#include "sim/isa/operand.hpp"

namespace hgemmsim {

/// The size of a value; 0 for Type::none and for types smaller than a byte.
constexpr int type_bytes(Type type) {
  switch (type) {
    case Type::none:
    case Type::pred:
    case Type::u4:
    case Type::s4:
      return 0;
    case Type::u8:
    case Type::s8:
    case Type::e4m3:
    case Type::e5m2:
      return 1;
    case Type::e4m3x2:
    case Type::e5m2x2:
    case Type::u16:
    case Type::s16:
    case Type::f16:
    case Type::bf16:
      return 2;
    case Type::u64:
    case Type::s64:
    case Type::f64:
    case Type::f32x2:
      return 8;
    default:
      return 4;
  }
}

constexpr int type_bits(Type type) {
  return type == Type::u4 || type == Type::s4 ? 4 : 8 * type_bytes(type);
}

/// The registers that a value occupies.
constexpr std::uint8_t type_words(Type type) { return type_bytes(type) == 8 ? 2 : 1; }

/// A scalar integer of at least a byte.
constexpr bool is_integer(Type type) {
  using enum Type;
  return type == u8 || type == s8 || type == u16 || type == s16 || type == u32 || type == s32 ||
         type == u64 || type == s64;
}

/// Several integers in one register.
constexpr bool is_packed_integer(Type type) {
  return type == Type::u16x2 || type == Type::s16x2 || type == Type::u8x4;
}

constexpr bool is_signed_integer(Type type) {
  return type == Type::s4 || type == Type::s8 || type == Type::s16 || type == Type::s32 ||
         type == Type::s64;
}

/// Two f16 or two bf16 values in one register.
constexpr bool is_packed(Type type) { return type == Type::f16x2 || type == Type::bf16x2; }
/// f16 or bf16, alone or packed.
constexpr bool is_half(Type type) {
  return type == Type::f16 || type == Type::bf16 || is_packed(type);
}

constexpr bool is_float8_pair(Type type) { return type == Type::e4m3x2 || type == Type::e5m2x2; }
/// e4m3 or e5m2, alone or packed.
constexpr bool is_float8(Type type) {
  return type == Type::e4m3 || type == Type::e5m2 || is_float8_pair(type);
}

constexpr bool is_float(Type type) {
  return is_half(type) || is_float8(type) || type == Type::tf32 || type == Type::f32 ||
         type == Type::f64 || type == Type::f32x2;
}

}  // namespace hgemmsim
