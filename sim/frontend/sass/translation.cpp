#include "sim/frontend/sass/translation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/text.hpp"
#include "sim/isa/default_pipe.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::sass {
namespace {

/// Commas separate operands, except within braces; so does the blank before RET's label.
std::vector<std::string> split_operands(std::string_view text) {
  std::vector<std::string> operands(text.empty() ? 0 : 1);
  bool in_braces = false;
  for (const char letter : text) {
    if (letter == '{' || letter == '}') in_braces = letter == '{';
    if ((letter == ',' && !in_braces) || (letter == '`' && !operands.back().empty())) {
      operands.emplace_back();
    }
    if (letter != ' ' && (letter != ',' || in_braces)) operands.back() += letter;
  }
  return operands;
}

void add_words(std::vector<Operand>& list, Operand first, int count) {
  for (int i = 0; i < count; ++i) {
    list.push_back(first);
    if (first.kind != Operand::Kind::reg) continue;
    if (++first.index == kFirstUniformRegister) throw Refusal{"it runs past the last register"};
  }
}

}  // namespace

Translation::Translation(const RawInstruction& raw, const Labels& labels)
    : raw_(raw), labels_(labels) {
  std::string_view text = raw.text;
  if (consume_prefix(text, "@")) {
    const Operand guard = parse_predicate(take_word(text));
    if (guard != Operand::immediate(1)) out.guard = guard;
  }
  modifiers_ = split(take_word(text), '.');
  mnemonic_ = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
  operands_ = split_operands(text);
  out.control = raw.control();
}

bool Translation::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

void Translation::expect(std::string_view modifier) {
  if (!take(modifier))
    throw Refusal{fmt::format("{} is supported only with .{}", mnemonic_, modifier)};
}

void Translation::ignore(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

std::string_view Translation::take_operand() {
  if (!has_operand()) throw Refusal{"an operand is missing"};
  return operands_[next_++];
}

Operand Translation::take_value(Type type) {
  const std::uint32_t encoded = raw_.encoding[0] >> 32;
  if (!is_packed(type) || !spells_number(peek())) return parse_value(take_operand(), type, encoded);
  // A packed immediate is spelt as two numbers, the high half first.
  const Operand high = parse_value(take_operand(), type, encoded >> 16);
  if (!spells_number(peek())) refuse_operand(peek());
  return Operand::immediate(high.value << 16 |
                            parse_value(take_operand(), type, encoded & 0xffff).value);
}

Operand Translation::take_result(Type type) {
  const std::string_view text = take_operand();
  if (text == "RZ" || text == "URZ") return {};
  const Operand operand = parse_value(text, type);
  Operand plain = Operand::reg(operand.index, operand.words);
  plain.uniform = operand.uniform;
  if (operand != plain) refuse_operand(text);
  return operand;
}

Operand Translation::take_predicate_result() {
  if (peek().starts_with('!')) refuse_operand(peek());
  const Operand operand = take_predicate();
  return operand.kind == Operand::Kind::predicate ? operand : Operand{};
}

std::uint32_t Translation::take_label() {
  std::string_view name = take_operand();
  if (!consume_prefix(name, "`(") || !consume_suffix(name, ")")) refuse_operand(name);
  return find_label(name);
}

std::vector<std::uint32_t> Translation::branch_targets() const {
  std::string_view note = raw_.note;
  if (!consume_prefix(note, "BRANCH_TARGETS ")) throw Refusal{"its targets are not listed"};
  std::vector<std::uint32_t> targets;
  for (const std::string_view name : split(note, ',')) targets.push_back(find_label(name));
  return targets;
}

std::uint32_t Translation::find_label(std::string_view name) const {
  const auto found = labels_.find(name);
  if (found == labels_.end()) throw Refusal{fmt::format("{} is not a label in this kernel", name)};
  return found->second;
}

void Translation::sources(int count, Type type) {
  for (int i = 0; i < count; ++i) out.sources.push_back(take_value(type));
}

void Translation::result_words(int count) { add_words(out.destinations, take_result(), count); }

void Translation::add_source_words(std::string_view first, int count) {
  add_words(out.sources, parse_value(first, Type::u32), count);
}

void Translation::refuse_form() const {
  throw Refusal{fmt::format("this form of {} is not supported", mnemonic_)};
}

Instruction Translation::finish() {
  if (!modifiers_.empty()) {
    throw Refusal{fmt::format("the modifier .{} is not supported", fmt::join(modifiers_, "."))};
  }
  if (has_operand()) refuse_operand(peek());
  // A memory access or an mma keeps its absent results, since their number gives its size.
  const bool counted = out.address.space != Space::none || out.opcode == Opcode::mma;
  while (!counted && out.destinations.size() > 1 && !out.destinations.back().present()) {
    out.destinations.pop_back();
  }
  out.pipe = pipe.value_or(default_pipe(out));
  out.source = raw_.source;
  out.listing_line = raw_.line;
  out.original = raw_.text;
  return std::move(out);
}

Operand register_after(Operand first, int skip, int words) {
  if (first.kind != Operand::Kind::reg) return Operand::immediate(0, words);
  first.index += skip;
  first.words = words;
  return first;
}

Operand take_register_run(Translation& t) {
  const std::string_view text = t.take_operand();
  const Address address = parse_address(text, Space::shared);
  if (address.base.present() || address.offset != 0) refuse_operand(text);
  return address.index;
}

void take_float8_inputs(Translation& t) {
  const Choices<Type> formats = {{"E4M3", Type::e4m3}, {"E5M2", Type::e5m2}};
  t.out.source_type = t.must_choose(formats);
  t.out.modifiers.mixed = t.must_choose(formats) != t.out.source_type;
}

void read_comparison(Translation& t) {
  using enum Compare;
  Modifiers& modifiers = t.out.modifiers;
  modifiers.compare = t.must_choose<Compare>({{"F", never},
                                              {"LT", lt},
                                              {"EQ", eq},
                                              {"LE", le},
                                              {"GT", gt},
                                              {"NE", ne},
                                              {"GE", ge},
                                              {"NUM", num},
                                              {"NAN", nan},
                                              {"LTU", ltu},
                                              {"EQU", equ},
                                              {"LEU", leu},
                                              {"GTU", gtu},
                                              {"NEU", neu},
                                              {"GEU", geu},
                                              {"T", always}});
  modifiers.combine = t.must_choose<Combine>(
      {{"AND", Combine::with_and}, {"OR", Combine::with_or}, {"XOR", Combine::with_xor}});
  t.sources(2, t.out.source_type);
  t.predicate_source();
}

bool takes_minimum(Translation& t) {
  const Operand choice = t.take_predicate();
  if (choice.kind != Operand::Kind::immediate) t.refuse_form();
  return choice.value != 0;
}

}  // namespace hgemmsim::sass
