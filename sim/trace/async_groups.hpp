#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/isa/instruction.hpp"

namespace hgemmsim {

/// The operations that a warp commits in groups, and waits for by group.
enum class AsyncKind : std::uint8_t { copies, bulk_stores, wgmma };
constexpr std::array kAsyncKinds = {AsyncKind::copies, AsyncKind::bulk_stores, AsyncKind::wgmma};

/// Tracks which of a warp's commit groups its waits have covered. The groups of each kind are
/// numbered from 1, and complete in that order.
class AsyncGroups {
 public:
  /// The group that an operation joins if it is issued now.
  std::uint32_t open(AsyncKind kind) const { return committed_[static_cast<int>(kind)] + 1; }
  /// The newest group that the warp's waits so far guarantee to be complete; 0 if none.
  std::uint32_t awaited(AsyncKind kind) const { return awaited_[static_cast<int>(kind)]; }

  /// Records an instruction's waits, which take effect before it executes. Scoreboard waits apply
  /// even if no lane is enabled.
  void follow_waits(const Instruction& instruction, bool enabled);
  /// Records an enabled instruction's commit, which takes effect after it executes.
  void follow_commit(const Instruction& instruction);

 private:
  using Group = std::pair<AsyncKind, std::uint32_t>;

  void await_scoreboard(std::uint64_t scoreboard, std::uint64_t left);
  void await(Group group);

  std::array<std::uint32_t, kAsyncKinds.size()> committed_{}, awaited_{};
  /// The groups outstanding on each scoreboard, oldest first.
  std::array<std::vector<Group>, kScoreboards> held_;
};

/// Whether the instruction commits a group, or waits until at most N groups are pending.
bool commits_or_awaits_group(const Instruction& instruction);

}  // namespace hgemmsim
