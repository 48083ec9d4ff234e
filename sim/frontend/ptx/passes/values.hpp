#pragma once

#include <cstdint>
#include <vector>

#include "sim/frontend/ptx/ir/function.hpp"

// Static single assignment, with copies in place of phi nodes. Each register is one of two kinds:
// - A value has one unguarded definition, which runs before all its readers, or none if the kernel
//   reads it without having written it.
// - A joined register carries one of several values to a point where paths meet, or past a guarded
//   node. Only one node reads it: a copy into a value, just after that point.
namespace hgemmsim::ptx {

/// The use-def information of SSA form: each value's definition and number of uses, as of
/// construction.
class Values {
 public:
  explicit Values(Function& function);

  /// The node that defines the value that `operand` reads all or part of; null if there is none.
  Node* definition(const Operand& operand) const;
  /// The defining node, if it has this opcode and one result, and `operand` is all of it,
  /// unmodified.
  Node* defined_by(Opcode opcode, const Operand& operand) const;
  /// As defined_by(), if the value has a single use.
  Node* single_use_definition(Opcode opcode, const Operand& operand) const;
  std::uint32_t readers(const Operand& operand) const { return readers_[operand.index]; }

 private:
  std::vector<Node*> definitions_;
  std::vector<std::uint32_t> readers_;
};

/// Whether a node may be hoisted or shared: it is pure, and touches no joined register.
bool is_movable(const Function& function, const Node& node);

/// Whether a node is 32-bit or 64-bit modular integer arithmetic on unmodified operands.
bool is_wrapping(const Node& node);

}  // namespace hgemmsim::ptx
