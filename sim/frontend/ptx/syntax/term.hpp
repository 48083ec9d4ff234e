#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/frontend/ptx/syntax/lexer.hpp"
#include "sim/isa/operand.hpp"

namespace hgemmsim::ptx {

/// A parsed operand or initialiser, with constant expressions evaluated.
struct Term {
  enum class Kind : std::uint8_t {
    integer,
    f32,      ///< `value` holds the bits of 0f3F800000.
    f64,      ///< `value` holds the bits of 0d3FF0000000000000 or 1.0.
    name,     ///< !name.component + value
    address,  ///< [items]
    vector,   ///< {items}
    pair,     ///< items[0] | items[1]
    other,    ///< Well formed, but of no use to any supported instruction.
  };

  Kind kind = Kind::other;
  bool inverted = false;
  bool generic = false;  ///< generic(name)
  std::uint64_t value = 0;
  std::string_view name;
  std::string_view component;  ///< With its dot.
  std::vector<Term> items;
};

Term parse_term(Lexer& lexer);

/// A constant expression that must lie between 0 and `limit`.
std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t limit);

/// One integer literal, with no operators.
std::uint32_t parse_index(Lexer& lexer, std::string_view what);

/// The bits of a literal as a value of `type`; nothing if the term is no literal of that type.
std::optional<std::uint64_t> literal_bits(const Term& term, Type type);

/// The type that a suffix such as ".b32" names; Type::none if it names none.
Type type_named(std::string_view suffix);

}  // namespace hgemmsim::ptx
