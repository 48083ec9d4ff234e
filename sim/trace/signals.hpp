#pragma once

#include <cstdint>
#include <vector>

#include "sim/isa/cluster.hpp"
#include "sim/trace/trace_source.hpp"

// Operations on mbarriers, as a trace records them. The second address entry of an mbarrier event
// holds each lane's operand: the count of an init, the parity of a wait, or arrival_operand().
namespace hgemmsim {

constexpr std::uint64_t arrival_operand(std::uint32_t count, std::uint32_t bytes) {
  return std::uint64_t{bytes} << 32 | count;
}

/// A shared-memory address in trace form, with the block's cluster rank in the top byte.
constexpr std::uint32_t address_in_block(int rank, std::uint32_t address) {
  return rank << kRankShift | (address & kSharedOffsetMask);
}

/// The lanes that perform an asynchronous instruction: all enabled ones, or the first for `once`.
inline LaneMask acting_lanes(const Instruction& instruction, LaneMask enabled) {
  return instruction.modifiers.once ? enabled & (0 - enabled) : enabled;
}

/// One operation on one mbarrier, performed once by each of `lanes`.
struct Signal {
  enum class Kind : std::uint8_t { init, arrive, drop, wait };

  Kind kind = Kind::arrive;
  std::uint32_t barrier = 0;
  std::uint32_t count = 0;  ///< For a wait, the parity.
  std::int32_t bytes = 0;   ///< Change in tx-count: positive to expect bytes, negative on arrival.
  LaneMask lanes = 1;

  int rank() const { return static_cast<int>(barrier >> kRankShift); }
};

/// The mbarrier operation that `instruction` performs for a lane with this operand.
Signal signal_of(const Instruction& instruction, std::uint64_t barrier, std::uint64_t operand);

/// Appends an event's signals, one for each run of lanes with equal operands. Returns their number.
int append_signals(const Instruction& instruction, LaneMask enabled, const LaneAddresses* entries,
                   std::vector<Signal>& signals);

/// The reason why a bulk copy's source and destination spaces are invalid; null if they are valid.
const char* bulk_copy_fault(const Instruction& copy);

/// Calls `visit` with the complete-tx signal that each destination block gets when the data
/// arrives.
template <class Visit>
void for_each_landing(const BulkCopy& copy, Visit visit) {
  Signal signal{.barrier = copy.barrier, .bytes = -static_cast<std::int32_t>(copy.bytes)};
  for_each_bit(copy.multicast != 0 ? copy.multicast : 1U << signal.rank(), [&](std::uint32_t rank) {
    signal.barrier = rank << kRankShift | (copy.barrier & kSharedOffsetMask);
    visit(signal);
  });
}

struct Mbarrier {
  static constexpr std::uint32_t kMaxCount = (1 << 20) - 1;

  std::int64_t expected = 0, pending = 0, bytes = 0;
  bool parity = false;  ///< The parity of the current phase.

  /// Applies an operation. Returns whether it completed a phase.
  bool apply(const Signal& signal);
  bool has_ended(const Signal& wait) const { return parity != (wait.count != 0); }

  /// The 64-bit encoding that shared memory holds and that an arrival returns.
  std::uint64_t state() const;
  static Mbarrier from_state(std::uint64_t state);
};

}  // namespace hgemmsim
