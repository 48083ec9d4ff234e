#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/ir/flow.hpp"
#include "sim/frontend/ptx/ir/liveness.hpp"
#include "sim/frontend/ptx/passes/passes.hpp"

namespace hgemmsim::ptx {
namespace {

/// Each round can remove copies that the previous one exposed. Few are left after this many.
constexpr int kCoalescingRounds = 6;

bool copies_whole_register(const Function& function, const Node& node) {
  return is_copy(node) && is_register(node.sources[0]) &&
         node.sources[0] == function.operand(node.sources[0].index);
}

/// Chaitin's register coalescing: the two sides of a copy are merged unless they interfere, that
/// is, unless one is written while the other is live.
class Coalescer {
 public:
  explicit Coalescer(Function& function)
      : function_(function),
        leader_(function.registers.size()),
        interferences_(function.registers.size()),
        copied_(function.registers.size()) {
    std::iota(leader_.begin(), leader_.end(), 0);
  }

  /// Coalesces the copies of these blocks, in order. Returns whether any copy was removed.
  bool run(const std::vector<BlockId>& hot_first) {
    std::vector<std::pair<RegisterId, RegisterId>> copies;
    for (const BlockId block : hot_first) {
      for (const Node& node : function_.blocks[block].nodes) {
        if (!copies_whole_register(function_, node)) continue;
        copies.emplace_back(node.destinations[0].index, node.sources[0].index);
        copied_[copies.back().first] = true;
        copied_[copies.back().second] = true;
      }
    }
    build_interference_graph();
    for (const auto& [to, from] : copies) unite(leader(to), leader(from));
    return rename();
  }

 private:
  void build_interference_graph() {
    const Liveness liveness(function_);
    LiveSet live(function_);
    for (BlockId block = 0; block < function_.blocks.size(); ++block) {
      liveness.load_exit(block, live);
      const Nodes& nodes = function_.blocks[block].nodes;
      std::for_each(nodes.rbegin(), nodes.rend(), [&](const Node& node) {
        if (copies_whole_register(function_, node)) live.erase(node.sources[0].index);
        for (const Operand& result : node.destinations) live.insert(result.index);
        for (const Operand& result : node.destinations) add_interferences(result.index, live);
        live.step_back(node);
      });
    }
  }

  void add_interferences(RegisterId written, const LiveSet& live) {
    if (!copied_[written]) return;
    for (const RegisterId other : live.members()) {
      if (!copied_[other] || other == written) continue;
      interferences_[written].push_back(other);
      interferences_[other].push_back(written);
    }
  }

  RegisterId leader(RegisterId id) {
    while (leader_[id] != id) id = leader_[id] = leader_[leader_[id]];
    return id;
  }

  void unite(RegisterId kept, RegisterId merged) {
    if (interferences_[kept].size() < interferences_[merged].size()) std::swap(kept, merged);
    const std::vector<RegisterId>& fewer = interferences_[merged];
    const auto is_kept = [&](RegisterId other) { return leader(other) == kept; };
    if (kept == merged || std::any_of(fewer.begin(), fewer.end(), is_kept)) return;
    leader_[merged] = kept;
    interferences_[kept].insert(interferences_[kept].end(), fewer.begin(), fewer.end());
    interferences_[merged] = std::vector<RegisterId>();
  }

  bool rename() {
    for_each_node(function_, [&](Node& node) {
      for_each_register_read(node,
                             [&](Operand& operand) { operand.index = leader(operand.index); });
      for (Operand& result : node.destinations) result.index = leader(result.index);
    });
    std::size_t removed = 0;
    for (Block& block : function_.blocks) {
      removed += block.nodes.remove_if(
          [](const Node& node) { return is_copy(node) && node.sources == node.destinations; });
    }
    return removed > 0;
  }

  Function& function_;
  std::vector<RegisterId> leader_;
  std::vector<std::vector<RegisterId>> interferences_;
  std::vector<bool> copied_;
};

}  // namespace

void tie_accumulators(Function& function) {
  for (Block& block : function.blocks) {
    for (auto node = block.nodes.begin(); node != block.nodes.end(); ++node) {
      if (node->opcode != Opcode::wgmma) continue;
      Builder build(function, block.nodes, node, *node);
      auto addend = node->sources.begin() + node->shape.a_registers + node->shape.b_registers;
      for (const Operand& sum : node->destinations) {
        if (*addend != literal(0)) build.copy(sum, std::exchange(*addend, sum));
        ++addend;
      }
    }
  }
}

void coalesce_copies(Function& function) {
  const std::vector<BlockId> loops = innermost_loops(function);
  std::vector<BlockId> hot_first(function.blocks.size());
  std::iota(hot_first.begin(), hot_first.end(), 0);
  // An inner loop's header usually comes after that of the loop around it.
  std::stable_sort(hot_first.begin(), hot_first.end(),
                   [&](BlockId a, BlockId b) { return loops[a] > loops[b]; });
  for (int round = 0; round < kCoalescingRounds; ++round) {
    if (!Coalescer(function).run(hot_first)) break;
  }
  simplify_cfg(function);
}

}  // namespace hgemmsim::ptx
