#include "sim/frontend/ptx/ir/flow.hpp"

#include <algorithm>
#include <utility>

#include "sim/frontend/ptx/ir/builder.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr BlockId kNoBlock = 0xffffffff;

std::vector<BlockId> successors_of(const Function& function, BlockId id) {
  const Block& block = function.blocks[id];
  std::vector<BlockId> successors;
  if (!block.has_terminator() || block.nodes.back().guard.present()) successors.push_back(id + 1);
  if (block.ends_with(Opcode::bra)) successors.push_back(block.nodes.back().target);
  return successors;
}

/// The reachable blocks in depth-first postorder.
std::vector<BlockId> post_order(const Function& function) {
  std::vector<BlockId> order;
  std::vector<bool> seen(function.blocks.size());
  std::vector<std::pair<BlockId, std::vector<BlockId>>> path = {{0, successors_of(function, 0)}};
  while (!path.empty()) {
    auto& [block, unvisited] = path.back();
    if (unvisited.empty()) {
      order.push_back(block);
      path.pop_back();
      continue;
    }
    const BlockId next = unvisited.back();
    unvisited.pop_back();
    if (!seen[next]) path.emplace_back(next, successors_of(function, next));
    seen[next] = true;
  }
  return order;
}

std::vector<bool> branch_targets(const Function& function) {
  std::vector<bool> targeted(function.blocks.size());
  for (const Block& block : function.blocks) {
    if (block.ends_with(Opcode::bra)) targeted[block.nodes.back().target] = true;
  }
  return targeted;
}

void compact_blocks(Function& function) {
  std::vector<BlockId> reachable = post_order(function);
  std::sort(reachable.begin(), reachable.end());
  const std::vector<bool> targeted = branch_targets(function);
  std::vector<BlockId> renumbered(function.blocks.size());
  std::vector<Block> kept;
  for (const BlockId id : reachable) {
    if (kept.empty() || targeted[id] || kept.back().has_terminator()) kept.emplace_back();
    kept.back().nodes.splice(kept.back().nodes.end(), function.blocks[id].nodes);
    renumbered[id] = kept.size() - 1;
  }
  function.blocks = std::move(kept);
  for (Block& block : function.blocks) {
    if (!block.ends_with(Opcode::bra)) continue;
    block.nodes.back().target = renumbered[block.nodes.back().target];
  }
}

/// Removes branches to the next block, and branches over a lone jump or exit.
void shorten_branches(Function& function) {
  const std::vector<bool> targeted = branch_targets(function);
  for (BlockId id = 0; id + 1 < function.blocks.size(); ++id) {
    Block& block = function.blocks[id];
    Block& next = function.blocks[id + 1];
    if (!block.ends_with(Opcode::bra)) continue;
    const Node& branch = block.nodes.back();
    const bool lone_jump = next.nodes.size() == 1 && next.has_terminator() &&
                           !next.nodes.back().guard.present() && !targeted[id + 1];
    if (branch.target == id + 1) {
      block.nodes.pop_back();
    } else if (branch.target == id + 2 && branch.guard.present() && lone_jump) {
      next.nodes.back().guard = inverted(branch.guard);
      next.nodes.back().skipping_text = branch.text;
      block.nodes.pop_back();
    }
  }
}

}  // namespace

void simplify_cfg(Function& function) {
  compact_blocks(function);
  if (!function.keeps_branches) shorten_branches(function);
  compact_blocks(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    function.blocks[id].successors = successors_of(function, id);
    for (const BlockId next : function.blocks[id].successors) {
      function.blocks[next].predecessors.push_back(id);
    }
  }
}

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
Dominators::Dominators(const Function& function)
    : order_(post_order(function)),
      rank_(function.blocks.size()),
      idom_(function.blocks.size(), kNoBlock) {
  std::reverse(order_.begin(), order_.end());
  for (std::uint32_t i = 0; i < order_.size(); ++i) rank_[order_[i]] = i;
  idom_[0] = 0;
  for (bool changed = true; changed;) {
    changed = false;
    for (const BlockId block : order_) {
      BlockId found = block == 0 ? 0 : kNoBlock;
      for (const BlockId before : function.blocks[block].predecessors) {
        if (idom_[before] == kNoBlock) continue;
        found = found == kNoBlock ? before : common(found, before);
      }
      changed |= std::exchange(idom_[block], found) != found;
    }
  }
  number_tree();
}

void Dominators::number_tree() {
  subtree_size_.assign(idom_.size(), 1);
  for (std::size_t i = order_.size(); i-- > 1;) {
    subtree_size_[idom_[order_[i]]] += subtree_size_[order_[i]];
  }
  preorder_.assign(idom_.size(), 0);
  std::vector<std::uint32_t> taken(idom_.size(), 1);
  for (std::size_t i = 1; i < order_.size(); ++i) {
    const BlockId parent = idom_[order_[i]];
    preorder_[order_[i]] = preorder_[parent] + taken[parent];
    taken[parent] += subtree_size_[order_[i]];
  }
}

BlockId Dominators::common(BlockId first, BlockId second) const {
  while (first != second) {
    BlockId& later = rank_[first] > rank_[second] ? first : second;
    later = idom_[later];
  }
  return first;
}

std::vector<Loop> find_loops(const Function& function, const Dominators& dominators) {
  std::vector<Loop> loops;
  std::vector<BlockId> member_of(function.blocks.size(), kNoBlock);
  for (const BlockId header : dominators.order()) {
    std::vector<BlockId> pending = function.blocks[header].predecessors;
    std::erase_if(pending, [&](BlockId latch) { return !dominators.dominates(header, latch); });
    if (pending.empty()) continue;
    Loop loop{header, {header}};
    member_of[header] = header;
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (std::exchange(member_of[block], header) == header) continue;
      loop.blocks.push_back(block);
      const std::vector<BlockId>& before = function.blocks[block].predecessors;
      pending.insert(pending.end(), before.begin(), before.end());
    }
    std::sort(loop.blocks.begin(), loop.blocks.end(),
              [&](BlockId a, BlockId b) { return dominators.rank(a) < dominators.rank(b); });
    loops.push_back(std::move(loop));
  }
  std::reverse(loops.begin(), loops.end());
  return loops;
}

std::vector<BlockId> innermost_loops(const Function& function) {
  std::vector<BlockId> headers(function.blocks.size());
  for (const Loop& loop : find_loops(function, Dominators(function))) {
    for (const BlockId block : loop.blocks) {
      if (headers[block] == 0) headers[block] = loop.header;
    }
  }
  return headers;
}

}  // namespace hgemmsim::ptx
