#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "sim/base/lanes.hpp"
#include "sim/isa/assembly.hpp"
#include "sim/isa/assembly_names.hpp"
#include "sim/isa/default_pipe.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim {
namespace {

using spelling::name_of;

std::string literal_text(std::uint64_t value) {
  return value < 1024 ? std::to_string(value) : fmt::format("{:#x}", value);
}

std::string bare_operand_text(const Operand& operand) {
  const char* uniform = operand.uniform ? "u" : "";
  switch (operand.kind) {
    case Operand::Kind::reg:
      return fmt::format("{}r{}", uniform, operand.index);
    case Operand::Kind::predicate:
      return fmt::format("{}p{}", uniform, operand.index);
    case Operand::Kind::immediate:
      // Without parentheses, the minus sign would be read as part of the number.
      return operand.negate ? "(" + literal_text(operand.value) + ")" : literal_text(operand.value);
    case Operand::Kind::constant:
      return fmt::format("c[{}][{:#x}]", operand.index, operand.value);
    case Operand::Kind::special:
      return std::string(name_of(operand.index, spelling::kSpecialRegisters));
    default:
      return "_";
  }
}

std::string operand_text(const Operand& operand) {
  const bool is_predicate = operand.kind == Operand::Kind::predicate;
  std::string text = operand.negate ? "-" : "";
  if (operand.invert) text += is_predicate ? '!' : '~';
  text += fmt::format("{0}{1}{0}", operand.absolute ? "|" : "", bare_operand_text(operand));
  if (operand.words != 1) text += fmt::format(".b{}", 32 * operand.words);
  if (operand.halves != HalfSelect::both)
    text += fmt::format(".{}", name_of(operand.halves, spelling::kHalves));
  if (operand.uniform && !is_predicate && operand.kind != Operand::Kind::reg) text += ".uniform";
  if (operand.reuse) text += ".reuse";
  return text;
}

std::string operand_list_text(std::span<const Operand> operands) {
  std::string text;
  for (const Operand& operand : operands)
    text += (text.empty() ? "" : ", ") + operand_text(operand);
  return text;
}

std::string operand_group_text(std::span<const Operand> operands) {
  return operands.size() == 1 ? operand_text(operands[0]) : "{" + operand_list_text(operands) + "}";
}

std::string address_text(const Address& address) {
  const bool has_index = address.index != Operand{};
  const bool has_base = address.base != Operand{} || has_index || address.scale != 1;
  const auto offset = static_cast<std::uint64_t>(address.offset);
  std::string text = address.bank != 0 ? fmt::format("[{}: ", address.bank) : "[";
  if (!has_base) return text + literal_text(offset) + "]";
  // A bare number would be read as the offset.
  const auto term = [](const Operand& operand) {
    const bool is_number = operand.kind == Operand::Kind::immediate;
    return is_number ? "{" + operand_text(operand) + "}" : operand_text(operand);
  };
  text += term(address.base);
  if (address.scale != 1) text += fmt::format("*{}", address.scale);
  if (has_index) text += " + " + term(address.index);
  if (address.offset > 0) text += " + " + literal_text(offset);
  if (address.offset < 0) text += " - " + literal_text(-offset);
  return text + "]";
}

std::string mnemonic_text(const Instruction& instruction) {
  std::vector<std::string> words{std::string(name_of(instruction.opcode, spelling::kOpcodes))};
  for (const Space space : {instruction.copy_to.space, instruction.address.space}) {
    if (space != Space::none) words.emplace_back(name_of(space, spelling::kSpaces));
  }
  const MatrixShape& shape = instruction.shape;
  if (shape.m != 0 || shape.n != 0 || shape.k != 0)
    words.push_back(fmt::format("m{}n{}k{}", shape.m, shape.n, shape.k));
  if (shape.step != 0) words.push_back(fmt::format("step{}", shape.step));
  spelling::for_each_choice(instruction, [&](auto value, spelling::Names names, bool shown) {
    if (shown || value != decltype(value){}) words.emplace_back(name_of(value, names));
  });
  spelling::for_each_switch(instruction, [&](bool on, const char* name) {
    if (on) words.emplace_back(name);
  });
  const auto [first, second] = spelling::types_in_order(instruction);
  if (*first != Type::none || *second != Type::none)
    words.emplace_back(name_of(*first, spelling::kTypes));
  if (*second != Type::none) words.emplace_back(name_of(*second, spelling::kTypes));
  return fmt::format("{}", fmt::join(words, "."));
}

void append_source_texts(const Instruction& instruction, std::vector<std::string>& texts) {
  std::span<const Operand> sources = instruction.sources;
  const bool is_mma = multiplies_matrices(instruction.opcode);
  if (is_mma) {
    for (std::size_t count : {instruction.shape.a_registers, instruction.shape.b_registers}) {
      count = std::min(count, sources.size());
      texts.push_back(operand_group_text(sources.first(count)));
      sources = sources.subspan(count);
    }
  }
  if (sources.empty()) return;
  const bool grouped = is_mma || instruction.opcode == Opcode::st;
  texts.push_back(grouped ? operand_group_text(sources) : operand_list_text(sources));
}

std::string control_text(const Control& control) {
  std::string text = fmt::format("stall={}", control.stall);
  if (control.yield) text += " yield";
  const char* separator = " wait=";
  for_each_bit(control.wait_mask, [&](int counter) {
    text += separator + std::to_string(counter);
    separator = ",";
  });
  if (control.write_counter != kNoCounter) text += fmt::format(" write={}", control.write_counter);
  if (control.read_counter != kNoCounter) text += fmt::format(" read={}", control.read_counter);
  return text;
}

}  // namespace

std::string instruction_text(const Instruction& instruction) {
  std::vector<std::string> operands;
  if (traits_of(instruction.opcode).starts_with_result)
    operands.push_back(operand_group_text(instruction.destinations));
  for (const Address* address : {&instruction.copy_to, &instruction.address}) {
    if (address->space != Space::none) operands.push_back(address_text(*address));
  }
  append_source_texts(instruction, operands);
  if (spelling::ends_with_target(instruction.opcode))
    operands.push_back(std::to_string(instruction.target));

  const Operand& guard = instruction.guard;
  return fmt::format("{}{}{}{}", guard != Operand{} ? "@" + operand_text(guard) + " " : "",
                     mnemonic_text(instruction), operands.empty() ? "" : " ",
                     fmt::join(operands, ", "));
}

std::string annotated_text(const Instruction& instruction) {
  std::string text = instruction_text(instruction) + "; " + control_text(instruction.control);
  const auto annotate = [&](bool needed, const char* key, const auto& value) {
    if (needed) text += fmt::format(" {}={}", key, value);
  };
  annotate(!traits_of(instruction.opcode).starts_with_result && !instruction.destinations.empty(),
           "writes", operand_group_text(instruction.destinations));
  annotate(!spelling::ends_with_target(instruction.opcode) && instruction.target != 0, "target",
           instruction.target);
  annotate(instruction.access_bytes != spelling::default_access_bytes(instruction), "bytes",
           instruction.access_bytes);
  annotate(instruction.pipe != default_pipe(instruction), "pipe",
           name_of(instruction.pipe, spelling::kPipes));
  annotate(instruction.passes != 1, "passes", instruction.passes);
  annotate(instruction.source.file != 0, "file", instruction.source.file);
  annotate(instruction.source.line != 0, "line", instruction.source.line);
  annotate(instruction.listing_line != 0, "listing", instruction.listing_line);
  annotate(!instruction.original.empty(), "from", in_quotes(instruction.original));
  return text;
}

}  // namespace hgemmsim
