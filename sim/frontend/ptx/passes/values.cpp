#include "sim/frontend/ptx/passes/values.hpp"

#include <algorithm>

#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/ir/flow.hpp"
#include "sim/frontend/ptx/ir/liveness.hpp"
#include "sim/frontend/ptx/passes/passes.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

/// Defines each register that may be read before it is written. One of the kernel's own becomes a
/// copy of a register that nothing writes, so that the hazard checks see the read. One that
/// lowering added, such as the frame pointer, starts as zero.
void define_on_entry(Function& function) {
  const Liveness liveness(function);
  Nodes& nodes = function.blocks[0].nodes;
  const Node origin = nodes.empty() ? Node() : nodes.front();
  Builder build(function, nodes, nodes.begin(), origin);
  for (const RegisterId id : liveness.on_entry(0)) {
    const Operand live = function.operand(id);
    build.copy(live, function.registers[id].declared
                         ? function.add_register({.bits = function.registers[id].bits})
                         : Operand::immediate(0, live.words));
  }
}

/// SSA construction: gives each definition its own register, and adds a joined register for each
/// reassigned variable that is live where paths meet.
class Renamer {
 public:
  explicit Renamer(Function& function)
      : function_(function),
        liveness_(function),
        writes_(function.registers.size()),
        current_(function.registers.size()),
        arrivals_(function.blocks.size()) {
    for_each_node(function, [&](const Node& node) {
      for (const Operand& result : node.destinations) ++writes_[result.index];
    });
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      for (const RegisterId variable : liveness_.on_entry(id)) {
        if (!is_variable(variable)) continue;
        arrivals_[id].push_back({variable, is_merge_point(id) ? fresh(variable, true) : 0});
      }
    }
  }

  void rename_block(BlockId id) {
    Block& block = function_.blocks[id];
    // Copies at the edges of an otherwise empty block have no source line.
    const Node first = block.nodes.empty() ? Node() : block.nodes.front();
    const auto body = block.nodes.begin();
    Builder at_start(function_, block.nodes, body, first);
    for (const auto& [variable, carrier] : arrivals_[id]) {
      current_[variable] = is_merge_point(id) ? read_joined(at_start, carrier) : carrier;
    }
    for (auto node = body; node != block.nodes.end();) node = rename_node(block.nodes, node);

    const Node last = block.nodes.empty() ? Node() : block.nodes.back();
    Builder at_end(function_, block.nodes, block.tail(), last);
    for (const BlockId next : block.successors) {
      for (auto& [variable, carrier] : arrivals_[next]) {
        if (is_merge_point(next)) {
          at_end.copy(function_.operand(carrier), function_.operand(current_[variable]));
        } else {
          carrier = current_[variable];
        }
      }
    }
  }

 private:
  /// The register that brings a variable's value into a block.
  struct Arrival {
    RegisterId variable;
    RegisterId carrier;
  };

  bool is_variable(RegisterId id) const { return writes_[id] > 1; }
  bool is_merge_point(BlockId id) const { return function_.blocks[id].predecessors.size() > 1; }

  RegisterId fresh(RegisterId like, bool joined) {
    return function_.add_register({.bits = function_.registers[like].bits, .joined = joined}).index;
  }

  RegisterId read_joined(Builder& build, RegisterId joined) {
    const RegisterId value = fresh(joined, false);
    build.copy(function_.operand(value), function_.operand(joined));
    return value;
  }

  /// Returns the next node to rename.
  Nodes::iterator rename_node(Nodes& nodes, Nodes::iterator node) {
    const auto next = std::next(node);
    for_each_register_read(*node, [&](Operand& operand) {
      if (is_variable(operand.index)) operand.index = current_[operand.index];
    });
    for (Operand& result : node->destinations) {
      const RegisterId variable = result.index;
      if (!is_variable(variable)) continue;
      result.index = fresh(variable, node->guard.present());
      if (node->guard.present()) {
        Builder(function_, nodes, node, *node).copy(result, function_.operand(current_[variable]));
        Builder after(function_, nodes, next, *node);
        current_[variable] = read_joined(after, result.index);
      } else {
        current_[variable] = result.index;
      }
    }
    return next;
  }

  Function& function_;
  Liveness liveness_;
  std::vector<std::uint32_t> writes_;
  std::vector<RegisterId> current_;
  std::vector<std::vector<Arrival>> arrivals_;
};

}  // namespace

void convert_to_ssa(Function& function) {
  define_on_entry(function);
  Renamer renamer(function);
  const Dominators dominators(function);
  for (const BlockId block : dominators.order()) renamer.rename_block(block);
}

Values::Values(Function& function)
    : definitions_(function.registers.size()), readers_(function.registers.size()) {
  for_each_node(function, [&](Node& node) {
    for_each_register_read(node, [&](const Operand& operand) { ++readers_[operand.index]; });
    for (const Operand& result : node.destinations) {
      if (!function.registers[result.index].joined) definitions_[result.index] = &node;
    }
  });
}

Node* Values::definition(const Operand& operand) const {
  const bool known = is_register(operand) && operand.index < definitions_.size();
  return known ? definitions_[operand.index] : nullptr;
}

Node* Values::defined_by(Opcode opcode, const Operand& operand) const {
  Node* node = definition(operand);
  const bool matches = node != nullptr && node->opcode == opcode &&
                       node->destinations.size() == 1 && node->destinations[0] == operand;
  return matches ? node : nullptr;
}

Node* Values::single_use_definition(Opcode opcode, const Operand& operand) const {
  Node* node = defined_by(opcode, operand);
  return node != nullptr && readers(operand) == 1 ? node : nullptr;
}

bool is_movable(const Function& function, const Node& node) {
  const auto is_joined = [&](const Operand& operand) {
    return is_register(operand) && function.registers[operand.index].joined;
  };
  return is_computation(node) &&
         std::none_of(node.destinations.begin(), node.destinations.end(), is_joined) &&
         std::none_of(node.sources.begin(), node.sources.end(), is_joined);
}

bool is_wrapping(const Node& node) {
  return is_integer(node.type) && type_bits(node.type) >= 32 && !node.modifiers.saturate &&
         node.modifiers.product != Product::high &&
         std::all_of(node.sources.begin(), node.sources.end(), is_plain);
}

}  // namespace hgemmsim::ptx
