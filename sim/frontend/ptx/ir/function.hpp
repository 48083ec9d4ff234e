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

/// The dependence counter that counts groups of cp.async.
constexpr std::uint8_t kCopyCounter = 0;

struct Node : Instruction {
  std::string_view text;        ///< The PTX statement that it came from.
  bool may_contract = false;    ///< A floating-point multiply or add that named no rounding.
  bool is_volatile = false;     ///< An access that must stay as it is, and in order.
  bool read_only = false;       ///< A load of data that no store changes.
  bool implied = false;         ///< A warp_sync that is not needed if it is for the whole warp.
  bool old_value_dead = false;  ///< Though it is guarded, nobody reads what its destinations held.
  int cycle = 0;                ///< When the scheduler expects it to issue, within its block.

  /// Whether its destinations' earlier values can still be read after it.
  bool keeps_old_value() const { return guard.present() && !old_value_dead; }
};

using Nodes = std::list<Node>;

/// Only the last node may be a branch or an exit. Otherwise control passes to the next block.
struct Block {
  Nodes nodes;
  std::vector<BlockId> successors;
  std::vector<BlockId> predecessors;

  bool ends_with(Opcode opcode) const { return !nodes.empty() && nodes.back().opcode == opcode; }
  bool has_terminator() const { return ends_with(Opcode::bra) || ends_with(Opcode::exit); }
  /// Where to add code so that it runs last.
  Nodes::iterator tail() { return has_terminator() ? std::prev(nodes.end()) : nodes.end(); }
};

struct Register {
  std::uint8_t bits = 32;  ///< 0 for a predicate.
  bool declared = false;   ///< It has a name in the PTX.
  bool joined = false;     ///< See values.hpp.

  /// The 32-bit registers that it occupies.
  int words() const { return (bits + 31) / 32; }
};

struct Function {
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
/// Whether it is read as it is, with no sign, inversion or choice of halves.
inline bool is_plain(const Operand& operand) {
  return !operand.negate && !operand.invert && !operand.absolute &&
         operand.halves == HalfSelect::both;
}

/// The low (0) or high (1) word of an operand.
Operand word_of(Operand operand, int word);

/// A move that reads no special register and has no guard.
bool is_copy(const Node& node);
bool reads_clock(const Node& node);
/// Whether its results depend on nothing but this thread's operands, and it has no other effect.
bool is_computation(const Node& node);
/// Whether it must run even if nobody reads its results.
bool has_side_effect(const Node& node);

template <class Self, class Visit>
void for_each_register_read(Self& node, Visit visit) {
  for_each_read(node, [&](auto& operand) {
    if (is_register(operand)) visit(operand);
  });
}

/// Calls `visit(RegisterId)` for each register whose value before the node matters to it.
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
