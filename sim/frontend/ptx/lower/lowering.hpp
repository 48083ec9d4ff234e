#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/lower/layout.hpp"
#include "sim/frontend/ptx/lower/suffixes.hpp"
#include "sim/frontend/ptx/syntax/kernel.hpp"

namespace hgemmsim::ptx {

/// What the statements of one kernel share.
struct KernelContext {
  const Kernel& kernel;
  const std::vector<Placement>& placements;
  const IsaConfig& isa;
  Function function;
  std::unordered_map<std::uint64_t, RegisterId> registers;  ///< By variable, number and component.
  Operand carry;                                            ///< The predicate that .cc sets.
  Operand frame;  ///< If the kernel recurses, what to add to the address of a local variable.
};

/// The lowering of one statement: reads its suffixes and operands, and builds its nodes. Whatever
/// does not fit throws Refusal.
class Lowering : public Builder {
 public:
  Lowering(KernelContext& context, const Statement& statement, Nodes& nodes, const Node& origin);

  Suffixes suffixes;

  bool has(Feature feature) const { return context_.isa.has(feature); }
  void require(Feature feature) const;
  const Operand& carry() const { return context_.carry; }

  std::size_t term_count() const { return term_count_; }
  /// Takes the hints about eviction and prefetching, with the last term if that is a policy. They
  /// change no value, and the caches do not model them.
  void drop_cache_hints();
  void expect_terms(std::size_t least, std::size_t most) const;
  void expect_terms(std::size_t count) const { expect_terms(count, count); }
  const Term& term(std::size_t index) const { return statement_.operands[index]; }
  /// The `count` elements of a vector, a vector register or, if `count` is 1, a scalar.
  std::vector<Term> elements(const Term& term, std::size_t count) const;
  bool is_vector(const Term& term) const;
  bool is_predicate(const Term& term) const;

  Operand source(const Term& term, Type type);
  Operands sources(const Term& term, Type type, std::size_t count);
  /// Where to put a result of `type`. A wider register gets it extended when the statement ends.
  Operand destination(const Term& term, Type type);
  Operands destinations(const Term& term, Type type, std::size_t count);
  /// One destination, or `d|p` with a predicate after it.
  Operands destination_pair(const Term& term, Type type);
  /// The bits of the register that a term names; 0 if it names none.
  int register_bits(const Term& term) const;
  /// A literal from 0 to `most`.
  static std::uint64_t count(const Term& term, std::uint64_t most);
  Address address(const Term& term, Space space);
  /// The address of `bytes` within a parameter: in the constant bank for a kernel's. For a call's
  /// it is in local memory, or else has no space, and its offset is that within passed_word().
  Address parameter_address(const Term& term, int bytes);
  /// The register that holds a word of the call's parameter that an address names.
  Operand passed_word(const Term& address, std::uint64_t word);
  /// The variable or register that a term names; null if it names none.
  const Variable* variable_of(const Term& term) const;

  /// The statement that a label stands before.
  std::uint32_t label(const Term& term) const;
  /// Whether a thread that reaches this statement just ends.
  bool ends_thread(std::uint32_t statement) const;

  /// Extends results and applies the guard. Refuses suffixes that were left, and what the GPU
  /// lacks.
  void finish();

 private:
  struct Extension {
    Operand destination;
    Operand value;
    Type type;
  };

  Operand register_at(std::uint64_t key, Type type);
  bool is_local(const Variable& variable) const;
  Operand named_register(const Term& term, Type type);
  Operand special_register(const Term& term, Type type);
  std::uint32_t id_of(const Variable& variable) const;
  const Placement& placement_of(const Term& term) const;
  Address based_address(const Term& term, Space space);

  KernelContext& context_;
  const Statement& statement_;
  Nodes& nodes_;
  std::size_t term_count_;
  std::vector<Extension> extensions_;
};

}  // namespace hgemmsim::ptx
