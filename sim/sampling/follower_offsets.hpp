#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/sampling/address_stream.hpp"

namespace hgemmsim::sampling {

/// How a request of a leader's block moves to the addresses of one follower's block.
struct Offset {
  std::int64_t sectors = 0;
  std::uint64_t end_line = 0;  ///< The end of the follower's buffer; 0 if it makes no request.

  bool operator==(const Offset&) const = default;
};

/// The offsets from one block on a leader SM to the blocks that run beside it on the followers.
/// They are constant in most kernels, and change with each tile in a persistent one.
class FollowerOffsets {
 public:
  /// `private_offsets` has an entry for each follower, which leads to addresses that no other block
  /// uses. It serves for local memory, and where a follower's stream tells nothing.
  FollowerOffsets(const AccessTable& table, const AddressStream& leader,
                  std::span<const AddressStream> followers, std::vector<Offset> private_offsets,
                  const std::vector<MemoryRegion>& regions);

  /// The leader's representative warp has executed an access. Its stream holds only some
  /// executions.
  void note_execution(int index, std::uint64_t address) {
    Access& access = accesses_[index];
    if (access.executed < access.addresses.size() && access.addresses[access.executed] == address)
      ++access.executed;
  }

  /// The offset of each follower, for a request that the instruction at `pc` has just made.
  std::span<const Offset> offsets(std::uint32_t pc, std::uint64_t line) const;

 private:
  struct Access {
    std::vector<std::uint64_t> addresses;  ///< The leader's, by execution.
    std::vector<std::uint32_t> rows;       ///< Where each execution's offsets start in `offsets_`.
    std::size_t executed = 0;
  };

  const AccessTable& table_;
  std::size_t followers_;
  std::vector<Access> accesses_;
  /// Rows with an entry for each follower. The first holds the private offsets.
  std::vector<Offset> offsets_;
};

}  // namespace hgemmsim::sampling
