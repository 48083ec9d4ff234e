#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/lanes.hpp"
#include "sim/isa/cluster.hpp"

// The mbarrier, a barrier in shared memory that counts arrivals and transaction bytes.
//
// An mbarrier instruction has two values for each lane: the mbarrier's address and an operand. The
// operand is the arrival count of an init, the phase parity of a wait, or arrival_operand().
namespace hgemmsim {

/// The operand of an arrival that counts `count` times and adds `bytes` to the transaction count.
constexpr std::uint64_t arrival_operand(std::uint32_t count, std::uint32_t bytes) {
  return std::uint64_t{bytes} << 32 | count;
}

/// The operand of an mbarrier instruction with Modifiers::multicast also holds a mask of ranks.
constexpr int kMulticastShift = 16;

/// A cluster-wide shared-memory address: the block's rank in the top byte, above the offset.
constexpr std::uint32_t address_in_block(int rank, std::uint32_t address) {
  return rank << kRankShift | (address & kSharedOffsetMask);
}

/// The lanes that perform an asynchronous instruction: all enabled lanes, or only the lowest if the
/// instruction acts once for the warp.
inline LaneMask acting_lanes(const Instruction& instruction, LaneMask enabled) {
  return instruction.modifiers.once ? enabled & (0 - enabled) : enabled;
}

/// An operation on one mbarrier, which each of `lanes` performs.
struct Signal {
  enum class Kind : std::uint8_t { init, arrive, drop, wait };

  Kind kind = Kind::arrive;
  std::uint32_t barrier = 0;  ///< Its cluster-wide address.
  std::uint32_t count = 0;    ///< The arrival count or, for a wait, the phase parity.
  std::int32_t bytes = 0;     ///< Positive for expect-tx, negative for complete-tx.
  LaneMask lanes = 1;

  int rank() const { return static_cast<int>(barrier >> kRankShift); }
};

/// The operation that an mbarrier instruction performs for a lane with this address and operand.
Signal signal_of(const Instruction& instruction, std::uint64_t barrier, std::uint64_t operand);

/// Appends an instruction's operations, merging consecutive lanes with equal address and operand.
/// `entries` points to the lanes' addresses, followed by their operands. A multicast adds one for
/// each block that it reaches. Returns the number added.
int append_signals(const Instruction& instruction, LaneMask enabled, const LaneAddresses* entries,
                   std::vector<Signal>& signals);

/// Calls `visit` with the operation that a lane performs in each block that it reaches.
template <class Visit>
void for_each_signal(const Instruction& instruction, std::uint64_t barrier, std::uint64_t operand,
                     Visit visit) {
  Signal signal = signal_of(instruction, barrier, operand);
  if (!instruction.modifiers.multicast) return visit(signal);
  const std::uint32_t ranks = signal.count >> kMulticastShift;
  signal.count &= (1U << kMulticastShift) - 1;
  for_each_bit(ranks, [&](int rank) {
    signal.barrier = address_in_block(rank, signal.barrier);
    visit(signal);
  });
}

/// The operations that precede a cluster's first instruction. Machine code for pairs finds the
/// allocator's mbarrier initialised, and in the first block of each pair past its first phase.
std::vector<Signal> startup_signals(const Program& program, int blocks);

/// An mbarrier's state and all its transitions. A phase completes when no arrivals are pending and
/// the transaction count is zero.
///
/// Execution runs ahead of timing, so each holds its own instance: execution in simulated shared
/// memory, through state(), and timing in ClusterSync.
struct Mbarrier {
  static constexpr std::uint32_t kMaxCount = (1 << 20) - 1;

  std::int64_t expected = 0, pending = 0;  ///< Arrivals in each phase, and those still to come.
  std::int64_t bytes = 0;                  ///< The transaction count.
  bool parity = false;                     ///< The parity of the phase in progress.

  /// Returns whether the operation completed a phase.
  bool apply(const Signal& signal);
  /// Whether the phase that `wait` names by its parity is complete.
  bool has_ended(const Signal& wait) const { return parity != (wait.count != 0); }
  /// If one lane's operation would take a count out of range, what that lane does wrong.
  std::optional<std::string> range_fault(const Signal& signal) const;

  /// The 64-bit encoding, which shared memory holds and mbarrier.arrive returns.
  std::uint64_t state() const;
  static Mbarrier from_state(std::uint64_t state);
};

}  // namespace hgemmsim
