#include <algorithm>

#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/ir/flow.hpp"
#include "sim/frontend/ptx/ir/liveness.hpp"
#include "sim/frontend/ptx/passes/passes.hpp"

namespace hgemmsim::ptx {
namespace {

/// The longest arm of a branch that is if-converted.
constexpr std::size_t kMaxGuardedNodes = 7;

bool can_take_guard(const Node& node, const Operand& guard) {
  const bool per_thread = is_computation(node) || node.opcode == Opcode::ld ||
                          node.opcode == Opcode::st || node.opcode == Opcode::cp_async;
  return per_thread && !node.guard.present() &&
         std::none_of(node.destinations.begin(), node.destinations.end(),
                      [&](const Operand& result) { return result.index == guard.index; });
}

bool is_short_arm(Block& arm, const Operand& guard) {
  const std::size_t length = std::distance(arm.nodes.begin(), arm.tail());
  return arm.predecessors.size() == 1 && length <= kMaxGuardedNodes &&
         std::all_of(arm.nodes.begin(), arm.tail(),
                     [&](const Node& node) { return can_take_guard(node, guard); });
}

/// Predicates every node of an arm. `skipped_to` is where the lanes that skip the arm continue.
void guard_arm(Block& arm, const Operand& guard, BlockId skipped_to, const Liveness& liveness) {
  arm.nodes.erase(arm.tail(), arm.nodes.end());
  for (Node& node : arm.nodes) {
    node.guard = guard;
    node.old_value_dead = std::none_of(
        node.destinations.begin(), node.destinations.end(),
        [&](const Operand& result) { return liveness.is_live_on_entry(result.index, skipped_to); });
  }
}

bool jumps_to(const Block& block, BlockId target, bool guarded) {
  return block.ends_with(Opcode::bra) && block.nodes.back().target == target &&
         block.nodes.back().guard.present() == guarded;
}

bool polls(const Node& node) {
  return (node.is_volatile && !node.destinations.empty()) || node.opcode == Opcode::mbarrier_test;
}

}  // namespace

void if_convert(Function& function) {
  const Liveness liveness(function);
  for (BlockId id = 0; id + 2 < function.blocks.size(); ++id) {
    Block& head = function.blocks[id];
    Block& first = function.blocks[id + 1];
    Block& second = function.blocks[id + 2];
    if (!jumps_to(head, id + 2, true)) continue;
    const Operand taken = head.nodes.back().guard;
    const bool has_else =
        jumps_to(first, id + 3, false) && !second.has_terminator() && is_short_arm(second, taken);
    if (!is_short_arm(first, taken) || (first.has_terminator() && !has_else)) continue;
    head.nodes.pop_back();
    guard_arm(first, inverted(taken), id + 2, liveness);
    if (has_else) guard_arm(second, taken, id + 3, liveness);
  }
  simplify_cfg(function);
}

void yield_in_polling_loops(Function& function) {
  const std::vector<BlockId> loops = innermost_loops(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Nodes& nodes = function.blocks[id].nodes;
    const auto poll = std::find_if(nodes.begin(), nodes.end(), polls);
    if (loops[id] != 0 && poll != nodes.end()) {
      Builder(function, nodes, poll, *poll).emit(Opcode::yield);
    }
  }
}

}  // namespace hgemmsim::ptx
