#pragma once

#include <cstdint>
#include <list>
#include <string_view>
#include <vector>

#include "sim/isa/instruction.hpp"
#include "sim/isa/operand_access.hpp"

// A kernel between PTX and Program. It differs from a Program in four ways:
// - Registers and predicates are virtual, and share one numbering. A 64-bit register has one index;
//   an operand with one word reads the word of it that Operand::value gives.
// - The data of loads and stores may be 64-bit operands.
// - A branch's target is a block.
// - Pipes and control information come last.
namespace hgemmsim::ptx {

using RegisterId = std::uint32_t;
using BlockId = std::uint32_t;

/// The scoreboard that counts groups of cp.async.
constexpr std::uint8_t kCopyScoreboard = 0;

/// An IR instruction.
struct Node : Instruction {
  std::string_view text;  ///< The PTX statement that the node came from.
  /// The guarded branch that went around this jump or exit, whose inverse guard the node has taken.
  std::string_view skipping_text;
  /// A floating-point multiply or add without an explicit rounding mode, which may become an fma.
  bool may_contract = false;
  bool is_volatile = false;     ///< An access that must not be removed, merged or reordered.
  bool read_only = false;       ///< A load of data that no store changes.
  bool implied = false;         ///< An implicit warp_sync, removable if its mask is the whole warp.
  bool old_value_dead = false;  ///< The node is guarded, but its destinations' old values are dead.
  int cycle = 0;  ///< The issue cycle that the scheduler plans, relative to the block.

  /// Whether the node is a partial write: its destinations' old values can still be read after it.
  bool keeps_old_value() const { return guard.present() && !old_value_dead; }
};

using Nodes = std::list<Node>;

/// A basic block. Only its last node may be a branch or an exit. Otherwise control falls through to
/// the next block.
struct Block {
  Nodes nodes;
  std::vector<BlockId> successors;
  std::vector<BlockId> predecessors;

  bool ends_with(Opcode opcode) const { return !nodes.empty() && nodes.back().opcode == opcode; }
  bool has_terminator() const { return ends_with(Opcode::bra) || ends_with(Opcode::exit); }
  /// The insertion point at the end of the block, before any terminator.
  Nodes::iterator tail() { return has_terminator() ? std::prev(nodes.end()) : nodes.end(); }
};

/// A virtual register.
struct Register {
  std::uint8_t bits = 32;  ///< 0 for a predicate.
  bool declared = false;   ///< Declared in the PTX, and not a temporary.
  bool joined = false;     ///< Plays the part of a phi node; see values.hpp.

  /// The number of 32-bit registers that it occupies.
  int words() const { return (bits + 31) / 32; }
};

/// A kernel in the IR: a control-flow graph of basic blocks over virtual registers.
struct Function {
  /// Whether simplify_cfg() must leave each branch as it was written.
  bool keeps_branches = false;
  std::vector<Block> blocks;
  std::vector<Register> registers;

  Operand add_register(Register added) {
    registers.push_back(added);
    return operand(registers.size() - 1);
  }
  Operand operand(RegisterId id) const {
    const Register& held = registers[id];
    return held.bits == 0 ? Operand::predicate(id) : Operand::reg(id, held.words());
  }
};

inline bool is_register(const Operand& operand) {
  return operand.kind == Operand::Kind::reg || operand.kind == Operand::Kind::predicate;
}
inline bool is_immediate(const Operand& operand) {
  return operand.kind == Operand::Kind::immediate;
}
/// Whether an operand has no modifier: no negation, absolute value, inversion or half selection.
inline bool is_plain(const Operand& operand) {
  return !operand.negate && !operand.invert && !operand.absolute &&
         operand.halves == HalfSelect::both;
}

/// The low (0) or high (1) word of an operand.
Operand word_of(Operand operand, int word);

/// Whether a node is a move that reads no special register and has no guard.
bool is_copy(const Node& node);
bool reads_clock(const Node& node);
/// Whether a node is pure: its results depend only on this thread's operands, and it has no other
/// effect.
bool is_computation(const Node& node);
/// Whether a node must execute even if its results are dead.
bool has_side_effect(const Node& node);

template <class Self, class Visit>
void for_each_register_read(Self& node, Visit visit) {
  for_each_read(node, [&](auto& operand) {
    if (is_register(operand)) visit(operand);
  });
}

/// Calls `visit(RegisterId)` for each register that the node uses, counting partial writes as uses.
template <class Visit>
void for_each_input(const Node& node, Visit visit) {
  for_each_register_read(node, [&](const Operand& operand) { visit(operand.index); });
  if (!node.keeps_old_value()) return;
  for (const Operand& destination : node.destinations) visit(destination.index);
}

template <class Self, class Visit>
void for_each_node(Self& function, Visit visit) {
  for (auto& block : function.blocks) {
    for (auto& node : block.nodes) visit(node);
  }
}

}  // namespace hgemmsim::ptx
