#pragma once

#include <cstdint>

#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {

/// Truncates `value` to the width of `type`.
constexpr std::uint64_t truncate_to(Type type, std::uint64_t value) {
  return type_bits(type) == 64 ? value : value & ((std::uint64_t{1} << type_bits(type)) - 1);
}

/// Sign-extends or zero-extends a value of an integer `type` to 64 bits.
constexpr std::uint64_t extend_from(Type type, std::uint64_t value) {
  if (!is_signed_integer(type)) return truncate_to(type, value);
  const std::uint64_t sign = std::uint64_t{1} << (type_bits(type) - 1);
  return (truncate_to(type, value) ^ sign) - sign;
}

/// The integer type of twice the size.
constexpr Type widened(Type type) {
  if (type_bits(type) == 16) return is_signed_integer(type) ? Type::s32 : Type::u32;
  return is_signed_integer(type) ? Type::s64 : Type::u64;
}

constexpr Type unsigned_type(int bits) {
  if (bits <= 16) return bits == 8 ? Type::u8 : Type::u16;
  return bits == 32 ? Type::u32 : Type::u64;
}

}  // namespace hgemmsim::ptx
