// Dead-code elimination, loop-invariant code motion and common-subexpression elimination.
#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/base/numbers.hpp"
#include "sim/frontend/ptx/ir/flow.hpp"
#include "sim/frontend/ptx/passes/passes.hpp"
#include "sim/frontend/ptx/passes/values.hpp"

namespace hgemmsim::ptx {
namespace {

std::vector<bool> find_needed_registers(const Function& function) {
  std::vector<std::vector<const Node*>> writers(function.registers.size());
  std::vector<const Node*> pending;
  for_each_node(function, [&](const Node& node) {
    for (const Operand& result : node.destinations) writers[result.index].push_back(&node);
    if (has_side_effect(node)) pending.push_back(&node);
  });
  std::vector<bool> needed(function.registers.size());
  while (!pending.empty()) {
    const Node& node = *pending.back();
    pending.pop_back();
    for_each_register_read(node, [&](const Operand& operand) {
      if (needed[operand.index]) return;
      needed[operand.index] = true;
      pending.insert(pending.end(), writers[operand.index].begin(), writers[operand.index].end());
    });
  }
  return needed;
}

std::uint64_t hash_computation(const Node& node) {
  auto hash = static_cast<std::uint64_t>(node.opcode);
  for (const Operand& source : node.sources) {
    hash = mix_bits(mix_bits(hash + source.index) + source.value);
  }
  return hash;
}

bool same_computation(const Node& a, const Node& b) {
  return a.opcode == b.opcode && a.type == b.type && a.source_type == b.source_type &&
         a.modifiers == b.modifiers && a.sources == b.sources;
}

}  // namespace

void remove_dead_code(Function& function) {
  const std::vector<bool> needed = find_needed_registers(function);
  const auto is_unread = [&](const Node& node) {
    return std::none_of(node.destinations.begin(), node.destinations.end(),
                        [&](const Operand& result) { return needed[result.index]; });
  };
  for (Block& block : function.blocks) {
    block.nodes.remove_if(
        [&](const Node& node) { return is_unread(node) && !has_side_effect(node); });
    for (Node& node : block.nodes) {
      const bool may_drop = node.opcode == Opcode::atom || node.opcode == Opcode::mbarrier_arrive;
      if (may_drop && is_unread(node)) node.destinations.clear();
    }
  }
}

void hoist_loop_invariants(Function& function) {
  const Dominators dominators(function);
  // For each register, the header of the last loop that was found to define it.
  std::vector<BlockId> varies_in(function.registers.size());
  for (const Loop& loop : find_loops(function, dominators)) {
    Block& before = function.blocks[dominators.immediate_dominator(loop.header)];
    for (const BlockId id : loop.blocks) {
      Nodes& nodes = function.blocks[id].nodes;
      for (auto next = nodes.begin(); next != nodes.end();) {
        const auto node = next++;
        bool invariant = is_movable(function, *node);
        for_each_input(*node,
                       [&](RegisterId input) { invariant &= varies_in[input] != loop.header; });
        if (invariant) {
          before.nodes.splice(before.tail(), nodes, node);
          continue;
        }
        for (const Operand& result : node->destinations) varies_in[result.index] = loop.header;
      }
    }
  }
}

void eliminate_common_subexpressions(Function& function) {
  const Dominators dominators(function);
  std::unordered_map<std::uint64_t, std::vector<std::pair<const Node*, BlockId>>> computed;
  std::unordered_map<RegisterId, RegisterId> replaced;
  for (const BlockId block : dominators.order()) {
    for (Node& node : function.blocks[block].nodes) {
      for_each_register_read(node, [&](Operand& operand) {
        const auto found = replaced.find(operand.index);
        if (found != replaced.end()) operand.index = found->second;
      });
      if (!is_movable(function, node) || node.destinations.size() != 1) continue;
      auto& alike = computed[hash_computation(node)];
      const auto earlier = std::find_if(alike.rbegin(), alike.rend(), [&](const auto& entry) {
        return same_computation(*entry.first, node) && dominators.dominates(entry.second, block);
      });
      if (earlier == alike.rend()) {
        alike.emplace_back(&node, block);
      } else {
        replaced[node.destinations[0].index] = earlier->first->destinations[0].index;
      }
    }
  }
}

}  // namespace hgemmsim::ptx
