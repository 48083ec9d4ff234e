#pragma once

#include <vector>

#include "sim/frontend/ptx/ir/function.hpp"

namespace hgemmsim::ptx {

/// Drops unreachable blocks and needless branches, joins blocks that always run in turn, and fills
/// in every block's neighbours. Blocks get new numbers. Nothing ever branches to block 0.
void tidy_blocks(Function& function);

/// Which blocks lie on every path to which others.
class Dominators {
 public:
  explicit Dominators(const Function& function);

  /// Every block, after all that dominate it.
  const std::vector<BlockId>& order() const { return order_; }
  std::uint32_t rank(BlockId block) const { return rank_[block]; }
  BlockId nearest(BlockId block) const { return nearest_[block]; }
  bool dominates(BlockId first, BlockId second) const {
    return place_[second] >= place_[first] && place_[second] < place_[first] + dominated_[first];
  }

 private:
  BlockId common(BlockId first, BlockId second) const;
  void number_tree();

  std::vector<BlockId> order_;
  std::vector<std::uint32_t> rank_;
  std::vector<BlockId> nearest_;
  /// A block and those it dominates take `dominated_` consecutive places.
  std::vector<std::uint32_t> place_;
  std::vector<std::uint32_t> dominated_;
};

struct Loop {
  BlockId header = 0;
  std::vector<BlockId> blocks;  ///< In the dominators' order.
};

/// The natural loops, inner ones first.
std::vector<Loop> find_loops(const Function& function, const Dominators& dominators);

/// For each block, the header of its innermost loop; 0 outside any.
std::vector<BlockId> innermost_loops(const Function& function);

}  // namespace hgemmsim::ptx
