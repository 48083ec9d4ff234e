#pragma once

#include <cstdint>
#include <vector>

#include "sim/frontend/ptx/ir/function.hpp"

// Static single assignment, with copies in place of phi nodes. Each register is one of two kinds:
// - A value has one unguarded definition, which runs before all its readers.
// - A joined register carries one of several values to a point where paths meet, or past a guarded
//   node. Only one node reads it: a copy into a value, just after that point.
namespace hgemmsim::ptx {

/// Where each value is defined and how often it is read, as of construction.
class Values {
 public:
  explicit Values(Function& function);

  /// The node that defines the value that `operand` reads all or part of; null if there is none.
  Node* definition(const Operand& operand) const;
  /// The same, if it has this opcode and one result, and `operand` is plainly the whole of that.
  Node* defined_by(Opcode opcode, const Operand& operand) const;
  /// The same, if there is no other reader.
  Node* only_for_this(Opcode opcode, const Operand& operand) const;
  std::uint32_t readers(const Operand& operand) const { return readers_[operand.index]; }

 private:
  std::vector<Node*> definitions_;
  std::vector<std::uint32_t> readers_;
};

/// Whether a node gives the same values wherever its operands are defined.
bool is_movable(const Function& function, const Node& node);

/// Whether it is 32-bit or 64-bit integer arithmetic that wraps around, on plain operands.
bool is_wrapping(const Node& node);

}  // namespace hgemmsim::ptx
