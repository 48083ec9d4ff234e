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

/// The lowering state that the statements of one kernel share.
struct KernelContext {
  const Kernel& kernel;
  const std::vector<Placement>& placements;
  const IsaConfig& isa;
  Function function;
  /// Keyed by variable, number and component.
  std::unordered_map<std::uint64_t, RegisterId> registers;
  Operand carry;  ///< The predicate that .cc sets.
  /// The frame pointer if the kernel recurses: added to a local variable's address.
  Operand frame;
  bool uses_pairs = kernel.uses_pairs();  ///< See Program::addresses_name_rank().
};

/// Lowers one PTX statement to IR: consumes its suffixes and operands (terms), and builds its
/// nodes. Anything unsupported throws Refusal.
class Lowering : public Builder {
 public:
  Lowering(KernelContext& context, const Statement& statement, Nodes& nodes, const Node& origin);

  Suffixes suffixes;

  int compute_capability() const { return context_.isa.version(); }
  bool has(Feature feature) const { return context_.isa.has(feature); }
  bool addresses_name_rank() const { return context_.uses_pairs; }
  void require(Feature feature) const;
  const Operand& carry() const { return context_.carry; }

  std::size_t term_count() const { return term_count_; }
  /// Consumes the eviction and prefetch hints, and the last operand if that is a cache policy. They
  /// change no value, and the caches do not model them.
  void drop_cache_hints();
  void expect_terms(std::size_t least, std::size_t most) const;
  void expect_terms(std::size_t count) const { expect_terms(count, count); }
  const Term& term(std::size_t index) const { return statement_.operands[index]; }
  /// The `count` elements of a vector, a vector register or, if `count` is 1, a scalar.
  std::vector<Term> elements(const Term& term, std::size_t count) const;
  bool is_vector(const Term& term) const;
  /// Whether a clusterlaunchcontrol.query_cancel reads the register that this term names.
  bool is_queried_response(const Term& term) const;
  bool is_predicate(const Term& term) const;

  Operand source(const Term& term, Type type);
  Operands sources(const Term& term, Type type, std::size_t count);
  /// The destination for a result of `type`. If the register is wider, finish() extends the result.
  Operand destination(const Term& term, Type type);
  Operands destinations(const Term& term, Type type, std::size_t count);
  /// One destination, or `d|p` with a predicate after it.
  Operands destination_pair(const Term& term, Type type);
  /// The width of the register that a term names; 0 if it names none.
  int register_bits(const Term& term) const;
  /// A literal from 0 to `most`.
  static std::uint64_t count(const Term& term, std::uint64_t most);
  Address address(const Term& term, Space space);
  /// The address of `bytes` within a parameter. A kernel parameter is in the constant bank. A call
  /// parameter is in local memory or in registers: then the space is none, and the offset is for
  /// passed_word().
  Address parameter_address(const Term& term, int bytes);
  /// The register that holds a word of the call's parameter that an address names.
  Operand passed_word(const Term& address, std::uint64_t word);
  /// The variable or register that a term names; null if it names none.
  const Variable* variable_of(const Term& term) const;

  /// The index of the statement that follows a label.
  std::uint32_t label(const Term& term) const;
  /// Whether this statement is an unguarded ret or exit, or the end of the kernel.
  bool ends_thread(std::uint32_t statement) const;

  /// Extends results and applies the guard. Refuses unconsumed suffixes, and features that the GPU
  /// lacks.
  void finish();

 private:
  struct Extension {
    Operand destination;
    Operand value;
    Type type;
  };

  /// What a variable's address adds to its offset, if anything: the stack frame, or the block's
  /// rank.
  Operand base_of(const Variable& variable);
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
