// The parameters of calls, and the calls that go to the driver.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/base/numbers.hpp"
#include "sim/frontend/ptx/ir/integers.hpp"
#include "sim/frontend/ptx/lower/instructions.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr std::uint64_t kMaxPassedBytes = 4096;

Term in_brackets(const Term& term) { return {.kind = Term::Kind::address, .items = {term}}; }

bool is_parameter(const Lowering& in, const Term& term) {
  const Variable* variable = in.variable_of(term);
  return variable != nullptr && variable->storage == Storage::param;
}

Operands argument_words(Lowering& in, const Term& term, int bytes) {
  if (is_parameter(in, term)) return read_passed(in, in_brackets(term), 0, bytes);
  const Operand value = in.source(term, unsigned_type(8 * bytes));
  return bytes == 4 ? Operands{value} : Operands{word_of(value, 0), word_of(value, 1)};
}

void lower_call(Lowering& in) {
  in.suffixes.accept("uni");
  in.suffixes.finish();
  const std::string_view name = in.term(0).name;
  if (name != "vprintf" && name != "__assertfail") {
    throw Refusal{fmt::format("function '{}' is not defined in this module", name)};
  }
  const bool prints = name == "vprintf";
  const auto routine = prints ? SystemRoutine::print : SystemRoutine::fail_assertion;
  // The format and the values; or the message, the file, the line and the function.
  const std::vector<int> sizes = prints ? std::vector{8, 8} : std::vector{8, 8, 4, 8};
  in.expect_terms(1 + sizes.size(), 2 + sizes.size());
  Operands sources = {literal(static_cast<std::uint32_t>(routine))};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    for (const Operand& word : argument_words(in, in.term(1 + i), sizes[i]))
      sources.push_back(word);
  }
  Operands results;
  if (prints && in.term_count() == 4) {
    const Term& result = in.term(3);
    results.push_back(is_parameter(in, result) ? in.passed_word(in_brackets(result), 0)
                                               : in.destination(result, Type::u32));
  }
  in.emit(Opcode::system_call, Type::none, results, sources);
}

/// Copies up to one word of a parameter, from the same offset in another parameter.
void pass_piece(Lowering& in, std::uint64_t offset, int bytes) {
  const auto place_in = [&](Term parameter) {
    parameter.value = offset;
    return in_brackets(parameter);
  };
  const Term to = place_in(in.term(0));
  const Term from = place_in(in.term(1));
  const auto access = [&](Opcode opcode, const Address& address) -> Node& {
    Node& node = in.emit(opcode, unsigned_type(8 * bytes));
    node.address = address;
    node.access_bytes = bytes;
    return node;
  };
  Operands words = in.temporaries(1);
  if (const Address address = in.parameter_address(from, bytes); address.space == Space::none) {
    words = read_passed(in, from, offset, bytes);
  } else {
    access(Opcode::ld, address).destinations = words;
  }
  if (const Address address = in.parameter_address(to, bytes); address.space == Space::none) {
    write_passed(in, to, offset, bytes, words);
  } else if (address.space == Space::local) {
    access(Opcode::st, address).sources = words;
  } else {
    throw Refusal{"a kernel's parameter cannot be written"};
  }
}

void lower_pass(Lowering& in) {
  const Variable* to = in.variable_of(in.term(0));
  const Variable* from = in.variable_of(in.term(1));
  if (to != nullptr && to->storage == Storage::reg) {
    return in.copy(in.destination(in.term(0), to->type), in.source(in.term(1), to->type));
  }
  if (to == nullptr || from == nullptr || to->storage != Storage::param ||
      from->storage != Storage::param || to->declared_bytes() != from->declared_bytes()) {
    throw Refusal{"an argument or a result does not match the function's"};
  }
  const std::uint64_t bytes = to->declared_bytes();
  if (bytes > kMaxPassedBytes) {
    throw Refusal{fmt::format("a call's parameter may have at most {} bytes", kMaxPassedBytes)};
  }
  const int piece = std::min({4U, to->alignment, from->alignment, bytes % 4 == 0 ? 4U : 1U});
  for (std::uint64_t offset = 0; offset < bytes; offset += piece) pass_piece(in, offset, piece);
}

}  // namespace

Operands read_passed(Lowering& in, const Term& address, std::uint64_t offset, int bytes) {
  if (offset % std::min(bytes, 4) != 0) throw Refusal{"the address is misaligned"};
  Operands words;
  for (int i = 0; i < divide_up(bytes, 4); ++i) {
    words.push_back(in.passed_word(address, offset / 4 + i));
  }
  if (offset % 4 != 0) words[0] = in.shift_right(words[0], 8 * static_cast<int>(offset % 4));
  return words;
}

void write_passed(Lowering& in, const Term& address, std::uint64_t offset, int bytes,
                  const Operands& words) {
  if (offset % std::min(bytes, 4) != 0) throw Refusal{"the address is misaligned"};
  if (bytes < 4) {
    const std::uint32_t replaced = (bytes == 1 ? 0xf : 0xff) << 4 * (offset % 4);
    const Operand word = in.passed_word(address, offset / 4);
    const std::uint32_t selector = (0x3210 & ~replaced) | (0x54 << 4 * (offset % 4) & replaced);
    return in.copy(word, in.permute(word, words[0], selector));
  }
  std::uint64_t next = offset / 4;
  for (const Operand& value : words) {
    for (int i = 0; i < value.words; ++i)
      in.copy(in.passed_word(address, next++), word_of(value, i));
  }
}

std::span<const Rule> call_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"call", lower_call},
      {kPass, lower_pass},
      {kSave, [](Lowering& in) { in.emit(Opcode::call).target = in.term(0).value; }},
      {kRestore, [](Lowering& in) { in.emit(Opcode::ret).target = in.term(0).value; }},
  });
  return kRules;
}

}  // namespace hgemmsim::ptx
