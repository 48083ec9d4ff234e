#include "sim/frontend/sass/operand_syntax.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <cmath>

#include "sim/base/half.hpp"
#include "sim/base/text.hpp"
#include "sim/frontend/sass/listing.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::sass {
namespace {

constexpr std::array<std::pair<std::string_view, HalfSelect>, 9> kHalfSelectors = {
    {{".H0_H0", HalfSelect::low},
     {".H1_H1", HalfSelect::high},
     {".H0_H1", HalfSelect::swapped},
     {".H1", HalfSelect::high},
     {".B1", HalfSelect::byte1},
     {".B2", HalfSelect::byte2},
     {".B3", HalfSelect::byte3},
     {".H0_NH1", HalfSelect::rotated},
     {".F32", HalfSelect::single}}};

std::int64_t parse_offset(std::string_view text) {
  const auto value = parse_integer(text);
  if (!value) refuse_operand(text);
  return *value;
}

Operand parse_register(std::string_view text, std::uint8_t words) {
  std::string_view name = text;
  const bool uniform = consume_prefix(name, "U");
  if (name == "RZ") return Operand::immediate(0, words);
  const auto number = consume_prefix(name, "R") ? parse_digits(name, 10) : std::nullopt;
  if (!number || *number > (uniform ? kUniformRegisters : 255U) - words) refuse_operand(text);
  Operand operand = Operand::reg(*number + (uniform ? kFirstUniformRegister : 0), words);
  operand.uniform = uniform;
  return operand;
}

std::uint64_t float_bits(std::string_view text, Type type, std::uint32_t encoded) {
  if (text.ends_with("NAN")) return type == Type::f64 ? std::uint64_t{encoded} << 32 : encoded;
  const auto magnitude = text.ends_with("INF") ? INFINITY : parse_real(text);
  if (!magnitude) refuse_operand(text);
  const double value = std::copysign(*magnitude, text[0] == '-' ? -1 : 1);
  if (type == Type::f64) return std::bit_cast<std::uint64_t>(value);
  const auto single = static_cast<float>(value);
  if (type == Type::f16 || type == Type::f16x2) return float_to_half(single);
  return is_half(type) ? float_to_bfloat(single) : std::bit_cast<std::uint32_t>(single);
}

Operand parse_number(std::string_view text, Type type, std::uint32_t encoded) {
  if (is_float(type) && text.find("0x") == std::string_view::npos) {
    return Operand::immediate(float_bits(text, type, encoded), type_words(type));
  }
  // A 64-bit immediate may have its top bit set, so its halves are read apart.
  if (constexpr std::size_t kDigits = 16;
      text.starts_with("0x") && text.size() == 2 + kDigits && type_words(type) == 2) {
    const auto high = static_cast<std::uint64_t>(parse_offset(text.substr(0, 2 + kDigits / 2)));
    return Operand::immediate(
        high << 32 | parse_offset("0x" + std::string(text.substr(2 + kDigits / 2))), 2);
  }
  const std::int64_t value = parse_offset(text);
  return type_words(type) == 2 ? Operand::immediate(value, 2)
                               : Operand::immediate(static_cast<std::uint32_t>(value));
}

void take_suffixes(std::string_view& text, Operand& operand) {
  for (const auto& [suffix, halves] : kHalfSelectors) {
    if (consume_suffix(text, suffix)) operand.halves = halves;
  }
  operand.reuse |= consume_suffix(text, ".reuse");
}

void add_address_term(std::string_view term, Address& address) {
  if (spells_number(term)) {
    address.offset += static_cast<std::int32_t>(parse_offset(term));
    return;
  }
  constexpr std::array<std::pair<std::string_view, int>, 3> kScales = {
      {{".X4", 4}, {".X8", 8}, {".X16", 16}}};
  const std::string_view whole = term;
  for (const auto& [suffix, scale] : kScales) {
    if (consume_suffix(term, suffix)) address.scale = scale;
  }
  bool wide = address.space == Space::global || address.space == Space::generic;
  if (wide && !consume_suffix(term, ".64")) wide = !consume_suffix(term, ".U32");
  const Operand operand = parse_register(term, wide ? 2 : 1);
  if (operand.kind != Operand::Kind::reg) return;
  Operand& place = operand.uniform ? address.index : address.base;
  if (place.present()) refuse_operand(whole);
  place = operand;
}

}  // namespace

void refuse_operand(std::string_view text) {
  throw Refusal{fmt::format("the operand '{}' is not supported here", text)};
}

bool consume_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

bool consume_suffix(std::string_view& text, std::string_view suffix) {
  const bool found = text.ends_with(suffix);
  if (found) text.remove_suffix(suffix.size());
  return found;
}

bool spells_predicate(std::string_view text) {
  consume_prefix(text, "!");
  consume_prefix(text, "U");
  return text.size() == 2 && text[0] == 'P' &&
         (text[1] == 'T' || (text[1] >= '0' && text[1] < '7'));
}

bool spells_number(std::string_view text) {
  if (!consume_prefix(text, "-")) consume_prefix(text, "+");
  return text == "INF" || text.ends_with("NAN") ||
         (!text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0);
}

Operand parse_predicate(std::string_view text) {
  if (!spells_predicate(text)) refuse_operand(text);
  const bool invert = consume_prefix(text, "!");
  const bool uniform = consume_prefix(text, "U");
  if (text == "PT") return Operand::immediate(invert ? 0 : 1);
  Operand operand =
      Operand::predicate(text[1] - '0' + (uniform ? kFirstUniformPredicate : 0), invert);
  operand.uniform = uniform;
  return operand;
}

Operand parse_value(std::string_view text, Type type, std::uint32_t encoded) {
  if (spells_number(text)) return parse_number(text, type, encoded);
  Operand operand;
  operand.negate = consume_prefix(text, "-");
  operand.invert = consume_prefix(text, "~");
  take_suffixes(text, operand);
  if (text.size() > 2 && text.starts_with('|') && text.ends_with('|')) {
    operand.absolute = true;
    text = text.substr(1, text.size() - 2);
    take_suffixes(text, operand);
  }
  Operand place;
  if (text.starts_with("c[")) {
    const Address address = parse_address(text, Space::constant);
    if (address.base.present() || address.index.present()) refuse_operand(text);
    place = Operand::constant(address.bank, static_cast<std::uint16_t>(address.offset));
  } else {
    place = parse_register(text, type_words(type));
  }
  operand.kind = place.kind;
  operand.uniform = place.uniform;
  operand.index = place.index;
  operand.value = place.value;
  operand.words = type_words(type);
  return operand;
}

Address parse_address(std::string_view text, Space space) {
  const std::size_t open = text.rfind('[');
  if (open == std::string_view::npos || !text.ends_with(']')) refuse_operand(text);
  Address address{.space = space};
  std::string_view before = text.substr(0, open);
  if (space == Space::constant) {
    if (!consume_prefix(before, "c[") || !consume_suffix(before, "]")) refuse_operand(text);
    address.bank = parse_offset(before);
  } else if (!before.empty() && !before.starts_with("desc[UR")) {
    refuse_operand(text);
  }
  for (const std::string_view term : split(text.substr(open + 1, text.size() - open - 2), '+')) {
    add_address_term(term, address);
  }
  return address;
}

}  // namespace hgemmsim::sass
