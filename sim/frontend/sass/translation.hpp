#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/frontend/sass/code_section.hpp"
#include "sim/frontend/sass/operand_syntax.hpp"

namespace hgemmsim::sass {

template <class T>
using Choices = std::initializer_list<std::pair<std::string_view, T>>;

/// The translation of one SASS instruction into an Instruction. A rule consumes the modifiers that
/// it knows and the operands in order. finish() refuses whatever is left, so nothing is skipped.
class Translation {
 public:
  Translation(const RawInstruction& raw, const Labels& labels);

  Instruction out;
  std::optional<Pipe> pipe;  ///< Set only if it differs from the default pipe.

  std::string_view mnemonic() const { return mnemonic_; }

  /// Takes a modifier if it is there.
  bool take(std::string_view modifier);
  void expect(std::string_view modifier);
  /// Takes modifiers that change neither a value nor anything that is modelled.
  void ignore(std::initializer_list<std::string_view> modifiers);
  /// Takes the first modifier that is among the choices.
  template <class T>
  std::optional<T> choose(Choices<T> choices) {
    for (const std::string_view modifier : modifiers_) {
      for (const auto& [name, value] : choices) {
        if (modifier == name && take(name)) return value;
      }
    }
    return std::nullopt;
  }
  template <class T>
  T must_choose(Choices<T> choices) {
    if (const std::optional<T> chosen = choose(choices)) return *chosen;
    refuse_form();
  }

  bool has_operand() const { return next_ < operands_.size(); }
  std::string_view peek() const { return has_operand() ? operands_[next_] : std::string_view{}; }
  bool predicate_is_next() const { return spells_predicate(peek()); }
  std::string_view take_operand();

  /// These consume an operand and return it. A discarded result (RZ or PT) is returned as absent.
  Operand take_value(Type type);
  Operand take_result(Type type = Type::u32);
  Operand take_predicate() { return parse_predicate(take_operand()); }
  Operand take_predicate_result();
  std::uint32_t take_label();
  /// The instructions that the listing's note gives as the targets of an indirect branch.
  std::vector<std::uint32_t> branch_targets() const;
  std::uint32_t byte_offset() const { return raw_.offset; }

  /// These append operands to `out`.
  void result(Type type) { out.destinations.push_back(take_result(type)); }
  void result() { result(out.type); }
  void predicate_result() { out.destinations.push_back(take_predicate_result()); }
  void sources(int count, Type type);
  void sources(int count) { sources(count, out.type); }
  void predicate_source() { out.sources.push_back(take_predicate()); }
  /// A run of registers, named by the first, as operands of one word.
  void result_words(int count);
  void source_words(int count) { add_source_words(take_operand(), count); }
  void add_source_words(std::string_view first, int count);

  [[noreturn]] void refuse_form() const;
  Instruction finish();

 private:
  std::uint32_t find_label(std::string_view name) const;

  const RawInstruction& raw_;
  const Labels& labels_;
  std::string_view mnemonic_;
  std::vector<std::string_view> modifiers_;
  std::vector<std::string> operands_;
  std::size_t next_ = 0;
};

/// How to translate a mnemonic. `out` starts with this opcode and type.
struct Rule {
  std::string_view mnemonic;
  Opcode opcode;
  Type type;
  void (*translate)(Translation&);
  /// Whether the mnemonic with a U before it is the same operation on the uniform datapath.
  bool has_uniform_twin = false;
};

std::span<const Rule> integer_rules();
std::span<const Rule> float_rules();
std::span<const Rule> memory_rules();
std::span<const Rule> warp_rules();
std::span<const Rule> hopper_rules();
std::span<const Rule> matrix_rules();
std::span<const Rule> tcgen05_rules();

/// An operand of `words` registers that starts `skip` registers after `first`.
Operand register_after(Operand first, int skip, int words = 1);

/// `[UR4]`, the first of a run of uniform registers.
Operand take_register_run(Translation& t);

/// `.E4M3.E5M2`: sets the type of A, and whether that of B differs.
void take_float8_inputs(Translation& t);

/// Reads a comparison: its condition, its Boolean operation, its sources and the predicate to
/// combine.
void read_comparison(Translation& t);

/// The arithmetic or logical operation of an atomic or of a bulk reduction.
Reduction take_memory_reduction(Translation& t);

/// The last operand of a minimum-or-maximum instruction, which is PT for the minimum.
bool takes_minimum(Translation& t);

}  // namespace hgemmsim::sass
