#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "sim/frontend/ptx/ir/function.hpp"

namespace hgemmsim::ptx {

/// Bounds on a kernel's size that keep the passes quick.
constexpr std::size_t kMaxLiveRegisters = 4096;
constexpr std::size_t kMaxLiveEntries = 1'000'000;

/// A kernel is beyond one of those bounds.
struct TooManyLiveRegisters {};

/// A set of registers that can be listed, and that knows how many words it holds.
class LiveSet {
 public:
  explicit LiveSet(const Function& function)
      : function_(function), position_(function.registers.size()) {}

  const std::vector<RegisterId>& members() const { return members_; }
  int words() const { return words_; }
  bool contains(RegisterId id) const {
    return position_[id] < members_.size() && members_[position_[id]] == id;
  }

  void insert(RegisterId id);
  void erase(RegisterId id);
  void clear();
  /// From what is live after `node` to what is live before it.
  void step_back(const Node& node);

 private:
  const Function& function_;
  std::vector<RegisterId> members_;
  std::vector<std::uint32_t> position_;
  int words_ = 0;
};

/// Which registers may still be read, at the edges of each block.
class Liveness {
 public:
  explicit Liveness(const Function& function);

  /// Sorted.
  const std::vector<RegisterId>& on_entry(BlockId block) const { return on_entry_[block]; }
  bool is_live_on_entry(RegisterId id, BlockId block) const {
    return std::binary_search(on_entry_[block].begin(), on_entry_[block].end(), id);
  }
  void load_exit(BlockId block, LiveSet& live) const;

  /// The most words live at once within a block. `scratch` is overwritten.
  int peak_words(BlockId block, LiveSet& scratch) const;

 private:
  const Function& function_;
  std::vector<std::vector<RegisterId>> on_entry_;
};

}  // namespace hgemmsim::ptx
