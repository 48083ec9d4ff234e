#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/sampling/survey.hpp"

namespace hgemmsim::sampling {

/// The instructions of a kernel that access global memory, each with one warp that stands for all
/// of a block's. Two blocks are taken to differ by the same offset in every warp.
class AccessTable {
 public:
  static constexpr int kNone = -1;

  explicit AccessTable(const std::vector<AccessProfile>& accesses);

  std::size_t size() const { return pcs_.size(); }
  std::uint32_t pc_of(std::size_t access) const { return pcs_[access]; }
  /// The index of the access at a PC, or kNone.
  int index_of(std::uint32_t pc) const { return indices_[pc]; }
  /// The warp that stands for an access, and the distinct warps that stand for any.
  int warp_of(int access) const { return warp_of_[access]; }
  const std::vector<int>& warps() const { return warps_; }

 private:
  std::vector<std::uint32_t> pcs_;
  std::vector<int> indices_, warp_of_, warps_;
};

/// The addresses that one block's representative warps use.
struct AddressStream {
  /// For each entry of the AccessTable, the first address of each execution. It is 0 for a copy
  /// that reads nothing.
  std::vector<std::vector<std::uint64_t>> addresses;
  bool is_complete = true;         ///< False if a warp faulted or was stopped before its end.
  std::uint64_t instructions = 0;  ///< Of the warp that executed most.
};

/// The longest jumps that a block's representative warps can make in their first
/// `max_instructions`, indexed by warp.
std::vector<std::vector<functional::LoopJump>> find_jumps(functional::IndependentWarp& runner,
                                                          const AccessTable& table,
                                                          std::uint64_t block,
                                                          std::uint64_t max_instructions);

/// Executes a block's representative warps, each with its entry of `jumps` if there are any, and
/// for at most `max_instructions`.
void record_addresses(functional::IndependentWarp& runner, const AccessTable& table,
                      std::uint64_t block, std::span<const std::vector<functional::LoopJump>> jumps,
                      std::uint64_t max_instructions, AddressStream& stream);

}  // namespace hgemmsim::sampling
