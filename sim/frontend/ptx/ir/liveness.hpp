#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "sim/frontend/ptx/ir/function.hpp"

namespace hgemmsim::ptx {

/// Bounds on a kernel's size that keep the passes quick.
constexpr std::size_t kMaxLiveRegisters = 4096;
constexpr std::size_t kMaxLiveEntries = 1'000'000;

/// Thrown when a kernel exceeds one of those bounds.
struct TooManyLiveRegisters {};

/// A sparse set of live registers, which also tracks the register pressure in 32-bit words.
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
  /// The transfer function: turns the set live after `node` into the set live before it.
  void step_back(const Node& node);

 private:
  const Function& function_;
  std::vector<RegisterId> members_;
  std::vector<std::uint32_t> position_;
  int words_ = 0;
};

/// Liveness analysis: the live-in and live-out registers of each basic block.
class Liveness {
 public:
  explicit Liveness(const Function& function);

  /// The live-in registers of a block, sorted.
  const std::vector<RegisterId>& on_entry(BlockId block) const { return on_entry_[block]; }
  bool is_live_on_entry(RegisterId id, BlockId block) const {
    return std::binary_search(on_entry_[block].begin(), on_entry_[block].end(), id);
  }
  void load_exit(BlockId block, LiveSet& live) const;

  /// A block's maximum register pressure, in words. `scratch` is overwritten.
  int peak_words(BlockId block, LiveSet& scratch) const;

 private:
  const Function& function_;
  std::vector<std::vector<RegisterId>> on_entry_;
};

}  // namespace hgemmsim::ptx
