#include <iterator>

#include "sim/frontend/ptx/passes/passes.hpp"

namespace hgemmsim::ptx {
namespace {

/// Merges `second` into `first` if one of them only copies `first`'s result.
bool merge(Node& first, const Node& second) {
  const Operand temporary = first.destinations[0];
  if (is_copy(second) && second.sources[0] == temporary) {
    first.destinations[0] = second.destinations[0];
    return true;
  }
  if (!is_copy(first) || second.guard != temporary) return false;
  const Operand guard = first.sources[0];
  first = second;
  first.guard = guard;
  return true;
}

}  // namespace

void remove_copies_within_statements(Function& function) {
  std::vector<int> reads(function.registers.size());
  for_each_node(function, [&](const Node& node) {
    for_each_input(node, [&](RegisterId id) { ++reads[id]; });
  });
  const auto feeds_only = [&](const Node& node, const Node& next) {
    if (node.text.data() != next.text.data() || node.destinations.size() != 1) return false;
    const Operand& result = node.destinations[0];
    return is_register(result) && !function.registers[result.index].declared &&
           reads[result.index] == 1 && !node.guard.present() && !has_side_effect(node);
  };
  for (Block& block : function.blocks) {
    for (auto node = block.nodes.begin(); node != block.nodes.end();) {
      const auto next = std::next(node);
      if (next != block.nodes.end() && feeds_only(*node, *next) && merge(*node, *next)) {
        block.nodes.erase(next);
      } else {
        node = next;
      }
    }
  }
}

}  // namespace hgemmsim::ptx
