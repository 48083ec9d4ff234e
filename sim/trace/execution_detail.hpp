#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/base/lanes.hpp"

namespace hgemmsim {

/// One entry of a warp's divergence state: the lanes on one path, or a pending reconvergence.
struct LaneGroup {
  enum class State : std::uint8_t {
    ready,
    yielded,
    at_join,
    at_warp_sync,
    at_barrier,
    running,
    join_at_pc,       ///< The lanes will reconverge at `pc`.
    join_at_barrier,  ///< The lanes will reconverge at convergence barrier number `pc`.
  };

  State state = State::running;
  std::uint32_t pc = 0;
  WarpMask lanes = 0;

  bool operator==(const LaneGroup&) const = default;
};

/// A range of shared memory that a bulk copy, st.async or wgmma accesses. Addresses have the
/// block's cluster rank in their top byte.
struct SharedSpan {
  std::uint32_t event = 0;  ///< Index into TraceChunk::events.
  std::uint32_t address = 0, bytes = 0;
  bool written = false;
  std::uint32_t barrier = 0;  ///< The mbarrier that counts a bulk copy's write.
};

/// The values that one instruction read and wrote, a 32-bit register of all lanes at a time.
struct OperandValues {
  using Register = std::array<std::uint32_t, kWarpSize>;

  /// An operand that is neither a register nor an immediate reads as zero.
  std::vector<Register> sources, destinations;
  /// A wgmma's A and B, as the fragments of one mma.sync for each eight columns.
  std::vector<Register> a, b;
  bool adds_c = true;  ///< A wgmma may ignore C.
  /// The shared address of each element of a wgmma's A and B, by row of A or column of B.
  std::vector<std::uint32_t> a_addresses, b_addresses;
};

/// Extra information about a chunk, for analyses. Only the executor supplies it, not a trace file.
struct ExecutionDetail {
  /// Requests chunks of one event each, and `groups`.
  bool step_by_step = false;
  /// The divergence state before that event: pending reconvergences, then suspended paths (both
  /// oldest first), then the running path.
  std::vector<LaneGroup> groups;
  /// The shared memory that the events access. A wgmma has spans only if its values are computed.
  std::vector<SharedSpan> spans;
  /// If the caller sets it, with `step_by_step`, it receives the values of the event's operands.
  std::optional<OperandValues> values;
};

}  // namespace hgemmsim
