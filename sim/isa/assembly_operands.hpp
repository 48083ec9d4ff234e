#pragma once

#include <string>
#include <vector>

#include "sim/isa/assembly_names.hpp"
#include "sim/isa/assembly_scanner.hpp"

// The parser of operands and addresses.
namespace hgemmsim::spelling {

/// One past the highest index of a register or a predicate.
constexpr std::uint32_t kMaxSlots = 1 << 16;

Operand read_operand(Scanner& line);

/// One operand, or any number between braces, where `r0..r3` stands for four.
std::vector<Operand> read_operand_group(Scanner& line);

/// `[bank: base*scale + index + offset]`. Leaves Address::space unchanged.
void read_address(Scanner& line, Address& address);

/// Refuses `name` as an unknown `what`, suggesting the nearest of `known`.
[[noreturn]] void refuse_name(const Scanner& line, std::string_view what, std::string_view name,
                              Names known);

/// The next word, which must be among `known`.
template <class Enum>
Enum read_name(Scanner& line, std::string_view what, Names known) {
  const std::string name = line.word();
  if (const auto value = value_of<Enum>(name, known)) return *value;
  refuse_name(line, what, name, known);
}

}  // namespace hgemmsim::spelling
