#include "sim/sync/mbarrier.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "sim/isa/operand_access.hpp"
#include "sim/isa/tcgen05.hpp"

namespace hgemmsim {
namespace {

// The encoding holds the two arrival counts negated, in 20 bits each, and the transaction count
// in 21.
constexpr int kExpectedShift = 1;
constexpr int kBytesShift = 21;
constexpr int kBytesBits = 21;
constexpr int kPendingShift = 43;
constexpr int kParityShift = 63;

}  // namespace

Signal signal_of(const Instruction& instruction, std::uint64_t barrier, std::uint64_t operand) {
  Signal::Kind kind = instruction.modifiers.drop ? Signal::Kind::drop : Signal::Kind::arrive;
  if (instruction.opcode == Opcode::mbarrier_init) kind = Signal::Kind::init;
  if (waits_for_mbarrier(instruction.opcode)) kind = Signal::Kind::wait;
  return {kind, static_cast<std::uint32_t>(barrier), static_cast<std::uint32_t>(operand),
          static_cast<std::int32_t>(operand >> 32)};
}

int append_signals(const Instruction& instruction, LaneMask enabled, const LaneAddresses* entries,
                   std::vector<Signal>& signals) {
  const LaneAddresses& barriers = entries[0];
  const LaneAddresses& operands = entries[1];
  if (instruction.modifiers.multicast) {
    const std::size_t before = signals.size();
    for_each_bit(acting_lanes(instruction, enabled), [&](int lane) {
      for_each_signal(instruction, barriers[lane], operands[lane],
                      [&](const Signal& signal) { signals.push_back(signal); });
    });
    return static_cast<int>(signals.size() - before);
  }
  int count = 0;
  int last = 0;
  for_each_bit(acting_lanes(instruction, enabled), [&](int lane) {
    if (count == 0 || barriers[lane] != barriers[last] || operands[lane] != operands[last]) {
      signals.push_back(signal_of(instruction, barriers[lane], operands[lane]));
      signals.back().lanes = 0;
      ++count;
    }
    signals.back().lanes |= 1U << lane;
    last = lane;
  });
  return count;
}

std::vector<Signal> startup_signals(const Program& program, int blocks) {
  std::vector<Signal> signals;
  for (int rank = 0; program.uses_pairs && program.isa == Isa::sass && rank < blocks; ++rank) {
    for (const std::uint32_t offset : kAllocatorMbarriers) {
      const std::uint32_t barrier = address_in_block(rank, offset);
      signals.push_back({Signal::Kind::init, barrier, 1});
      if (rank % 2 == 0) signals.push_back({Signal::Kind::arrive, barrier, 1});
    }
  }
  return signals;
}

bool Mbarrier::apply(const Signal& signal) {
  if (signal.kind == Signal::Kind::init) {
    *this = {signal.count, signal.count};
    return false;
  }
  bool ended = false;
  for (int lanes = std::popcount(signal.lanes); lanes > 0; --lanes) {
    if (signal.kind == Signal::Kind::drop) expected -= signal.count;
    bytes += signal.bytes;
    pending -= signal.count;
    if (pending != 0 || bytes != 0) continue;
    pending = expected;
    parity = !parity;
    ended = true;
  }
  return ended;
}

std::optional<std::string> Mbarrier::range_fault(const Signal& signal) const {
  if (signal.kind == Signal::Kind::init) return std::nullopt;
  const std::uint32_t address = signal.barrier & kSharedOffsetMask;
  if (signal.count > 0 && expected == 0) {
    return fmt::format(
        "arrives at the mbarrier at {:#x}, which expects no arrivals: "
        "it was not initialised, or all its arrivals were dropped",
        address);
  }
  if (signal.count > pending) {
    return fmt::format(
        "adds {} to the arrivals at the mbarrier at {:#x}, whose phase "
        "lacks only {} of {} arrivals, and {} bytes",
        signal.count, address, pending, expected, bytes);
  }
  for (const std::int64_t count : {std::int64_t{signal.bytes}, bytes + signal.bytes}) {
    if (std::abs(count) <= kMaxCount) continue;
    return fmt::format(
        "gives the mbarrier at {:#x} a transaction count of {} bytes, "
        "which is beyond 2^20 - 1",
        address, count);
  }
  return std::nullopt;
}

std::uint64_t Mbarrier::state() const {
  const auto negated = [](std::uint64_t count) { return (0 - count) & kMaxCount; };
  return negated(expected) << kExpectedShift |
         (static_cast<std::uint64_t>(bytes) & ((1 << kBytesBits) - 1)) << kBytesShift |
         negated(pending) << kPendingShift | static_cast<std::uint64_t>(parity) << kParityShift;
}

Mbarrier Mbarrier::from_state(std::uint64_t state) {
  const auto count_at = [state](int shift) -> std::int64_t {
    return (0 - (state >> shift)) & kMaxCount;
  };
  return {count_at(kExpectedShift), count_at(kPendingShift),
          static_cast<std::int64_t>(state << (64 - kBytesShift - kBytesBits)) >> (64 - kBytesBits),
          state >> kParityShift != 0};
}

}  // namespace hgemmsim
