#pragma once

#include <cstdint>
#include <vector>

#include "sim/base/lanes.hpp"
#include "sim/isa/cluster.hpp"

// What mbarriers are told. The second entry of an mbarrier event's addresses holds each lane's
// operand: the count of an init, the parity of a wait, or arrival_operand().
namespace hgemmsim {

constexpr std::uint64_t arrival_operand(std::uint32_t count, std::uint32_t bytes) {
  return std::uint64_t{bytes} << 32 | count;
}

/// A shared address as a trace has it.
constexpr std::uint32_t address_in_block(int rank, std::uint32_t address) {
  return rank << kRankShift | (address & kSharedOffsetMask);
}

/// The lanes for which an asynchronous instruction acts.
inline LaneMask acting_lanes(const Instruction& instruction, LaneMask enabled) {
  return instruction.modifiers.once ? enabled & (0 - enabled) : enabled;
}

/// What some lanes each do to one mbarrier.
struct Signal {
  enum class Kind : std::uint8_t { init, arrive, drop, wait };

  Kind kind = Kind::arrive;
  std::uint32_t barrier = 0;
  std::uint32_t count = 0;  ///< For a wait, the parity.
  std::int32_t bytes = 0;   ///< More to expect; negative as they land.
  LaneMask lanes = 1;

  int rank() const { return static_cast<int>(barrier >> kRankShift); }
};

/// What an instruction does for a lane with this operand.
Signal signal_of(const Instruction& instruction, std::uint64_t barrier, std::uint64_t operand);

/// Appends the signals of an event, one for each run of lanes that agree. Returns their number.
int append_signals(const Instruction& instruction, LaneMask enabled, const LaneAddresses* entries,
                   std::vector<Signal>& signals);

struct Mbarrier {
  static constexpr std::uint32_t kMaxCount = (1 << 20) - 1;

  std::int64_t expected = 0, pending = 0, bytes = 0;
  bool parity = false;  ///< Of the phase in progress.

  /// Returns whether a phase ended.
  bool apply(const Signal& signal);
  bool has_ended(const Signal& wait) const { return parity != (wait.count != 0); }

  /// The 64 bits that shared memory holds and an arrival returns.
  std::uint64_t state() const;
  static Mbarrier from_state(std::uint64_t state);
};

}  // namespace hgemmsim
