#include "sim/isa/assembly_operands.hpp"

#include <fmt/format.h>

#include "sim/base/text.hpp"

namespace hgemmsim::spelling {
namespace {

constexpr std::size_t kMaxGrouped = 255;

Operand read_special_register(Scanner& line, std::string name) {
  if (name.ends_with("tid") || name.ends_with("ctaid") || name.ends_with("clusterid")) {
    line.expect(".");
    name += "." + line.word();
  }
  const auto special = value_of<SpecialRegister>(name, kSpecialRegisters);
  if (!special) refuse_name(line, "special register", name, kSpecialRegisters);
  return Operand::special(*special);
}

Operand read_constant(Scanner& line) {
  const auto subscript = [&](std::uint64_t most) {
    line.expect("[");
    const std::uint64_t value = line.number(most);
    line.expect("]");
    return value;
  };
  const std::uint32_t bank = subscript(255);
  return Operand::constant(bank, subscript(0xffffffff));
}

Operand read_bare_operand(Scanner& line) {
  if (line.at_digit()) return Operand::immediate(line.number());
  if (line.accept("(")) {
    const Operand number = Operand::immediate(line.number());
    line.expect(")");
    return number;
  }
  if (line.peek_word().empty()) line.fail_expecting("an operand");
  const std::string name = line.word();
  if (name == "_") return {};
  if (name == "c") return read_constant(line);

  // PTX's %r0 and %p0 are taken too.
  const bool uniform = name.starts_with('u');
  const std::string bare = name.substr(uniform || name.starts_with('%') ? 1 : 0);
  for (const auto& [prefix, kind] :
       {std::pair{"r", Operand::Kind::reg}, std::pair{"p", Operand::Kind::predicate}}) {
    const auto index = number_after(prefix, bare);
    if (!index) continue;
    if (*index >= kMaxSlots)
      line.fail(fmt::format("'{}' is past the last, {}", name, kMaxSlots - 1));
    return {.kind = kind, .uniform = uniform, .index = *index};
  }
  if (name.starts_with('%')) return read_special_register(line, name);
  line.fail(
      fmt::format("'{}' is not an operand, as r0, ur0, p0, 5, c[0][8], %tid.x or _ are", name));
}

void read_operand_suffixes(Scanner& line, Operand& operand) {
  while (!line.at("..") && line.accept(".")) {
    const std::string suffix = line.word();
    const auto bits = number_after("b", suffix);
    if (bits && *bits % 32 == 0 && *bits > 0 && *bits / 32 <= kMaxGrouped) {
      operand.words = *bits / 32;
    } else if (const auto halves = value_of<HalfSelect>(suffix, kHalves)) {
      operand.halves = *halves;
    } else if (suffix == "reuse") {
      operand.reuse = true;
    } else if (suffix == "uniform") {
      operand.uniform = true;
    } else {
      refuse_name(line, "operand suffix", suffix,
                  names("b64", "b128", "low", "high", "swapped", "reuse", "uniform"));
    }
  }
}

bool at_signed_number(Scanner ahead) {
  ahead.accept("-");
  return ahead.at_digit();
}

Operand read_address_term(Scanner& line) {
  const bool braced = line.accept("{");
  const Operand operand = read_operand(line);
  if (braced) line.expect("}");
  return operand;
}

}  // namespace

Operand read_operand(Scanner& line) {
  const bool negate = line.accept("-");
  const bool negative_number = negate && line.at_digit();
  const bool invert = line.accept("!") || line.accept("~");
  const bool absolute = line.accept("|");
  Operand operand = read_bare_operand(line);
  if (absolute) line.expect("|");
  read_operand_suffixes(line, operand);
  operand.negate = negate && !negative_number;
  operand.invert = invert;
  operand.absolute = absolute;
  if (negative_number) operand.value = -operand.value & (operand.words == 1 ? 0xffffffff : ~0ULL);
  return operand;
}

std::vector<Operand> read_operand_group(Scanner& line) {
  if (!line.accept("{")) return {read_operand(line)};
  std::vector<Operand> group;
  while (!line.accept("}")) {
    if (!group.empty()) line.expect(",");
    group.push_back(read_operand(line));
    if (line.accept("..")) {
      const Operand last = read_operand(line);
      Operand next = group.back();
      if (next.kind != Operand::Kind::reg || last.kind != next.kind || last.index < next.index)
        line.fail("a range goes from a register to a later one");
      while (next.index++ < last.index) group.push_back(next);
    }
    if (group.size() > kMaxGrouped)
      line.fail(fmt::format("braces hold at most {} operands", kMaxGrouped));
  }
  return group;
}

void read_address(Scanner& line, Address& address) {
  line.expect("[");
  if (line.at_digit()) {
    Scanner ahead = line;
    ahead.number();
    if (ahead.at(":")) {
      line.read(address.bank);
      line.expect(":");
    }
  }
  bool has_offset = line.at_digit();
  if (!has_offset) {
    address.base = read_address_term(line);
    if (line.accept("*")) line.read(address.scale);
    has_offset = line.accept("+");
    if (has_offset && !at_signed_number(line)) {
      address.index = read_address_term(line);
      has_offset = line.accept("+");
    }
  }
  if (line.accept("-")) {
    address.offset = -line.number();
  } else if (has_offset) {
    address.offset = line.number();
  }
  line.expect("]");
}

void refuse_name(const Scanner& line, std::string_view what, std::string_view name, Names known) {
  line.fail(fmt::format("unknown {} '{}'{}", what, name,
                        suggest(name, std::vector<std::string>(known.begin(), known.end()))));
}

}  // namespace hgemmsim::spelling
