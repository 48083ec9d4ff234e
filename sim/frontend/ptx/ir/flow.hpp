#pragma once

#include <vector>

#include "sim/frontend/ptx/ir/function.hpp"

namespace hgemmsim::ptx {

/// Simplifies the control-flow graph: drops unreachable blocks and redundant branches, merges
/// straight-line blocks, and fills in successors and predecessors. Blocks are renumbered. Nothing
/// ever branches to block 0.
void simplify_cfg(Function& function);

/// The dominator tree of a function.
class Dominators {
 public:
  explicit Dominators(const Function& function);

  /// The blocks in reverse postorder, so each comes after its dominators.
  const std::vector<BlockId>& order() const { return order_; }
  std::uint32_t rank(BlockId block) const { return rank_[block]; }
  BlockId immediate_dominator(BlockId block) const { return idom_[block]; }
  bool dominates(BlockId first, BlockId second) const {
    return preorder_[second] >= preorder_[first] &&
           preorder_[second] < preorder_[first] + subtree_size_[first];
  }

 private:
  BlockId common(BlockId first, BlockId second) const;
  void number_tree();

  std::vector<BlockId> order_;
  std::vector<std::uint32_t> rank_;
  std::vector<BlockId> idom_;
  /// Preorder numbers in the dominator tree. A block's subtree has consecutive numbers.
  std::vector<std::uint32_t> preorder_;
  std::vector<std::uint32_t> subtree_size_;
};

/// A natural loop.
struct Loop {
  BlockId header = 0;
  std::vector<BlockId> blocks;  ///< In reverse postorder.
};

/// The natural loops, inner ones first.
std::vector<Loop> find_loops(const Function& function, const Dominators& dominators);

/// For each block, the header of its innermost loop; 0 outside any.
std::vector<BlockId> innermost_loops(const Function& function);

}  // namespace hgemmsim::ptx
