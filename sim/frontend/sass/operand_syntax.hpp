#pragma once

#include <string>
#include <string_view>

#include "sim/isa/operand.hpp"

// Parsers for single SASS operands, given without blanks. Unsupported syntax throws Refusal.
namespace hgemmsim::sass {

struct Refusal {
  std::string why;
};

[[noreturn]] void refuse_operand(std::string_view text);

/// Provisional indices: uniform registers and predicates follow the highest possible ordinary ones.
/// number_registers() later moves the uniform registers down.
constexpr std::uint32_t kFirstUniformRegister = 256;
constexpr std::uint32_t kUniformRegisters = 80;  ///< Before sm_100 there are 63.
constexpr std::uint32_t kFirstUniformPredicate = 7;

bool consume_prefix(std::string_view& text, std::string_view prefix);
bool consume_suffix(std::string_view& text, std::string_view suffix);

bool spells_predicate(std::string_view text);
bool spells_number(std::string_view text);

/// Parses a predicate. PT becomes an immediate.
Operand parse_predicate(std::string_view text);

/// A register, a constant or a number, with its modifiers. RZ is an immediate. A NaN is spelt
/// without its payload, which comes from `encoded`: the bits of the encoding's immediate.
Operand parse_value(std::string_view text, Type type, std::uint32_t encoded = 0);

/// `[R2.64+UR4+0x10]`, after any descriptor; or `c[0x3][R2+0x4]` in the constant space.
Address parse_address(std::string_view text, Space space);

}  // namespace hgemmsim::sass
