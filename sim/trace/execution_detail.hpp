#pragma once

#include <cstdint>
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
  LaneMask lanes = 0;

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

/// Extra information about a chunk, for analyses. Only the executor supplies it, not a trace file.
struct ExecutionDetail {
  /// Requests chunks of one event each, and `groups`.
  bool step_by_step = false;
  /// The divergence state before that event: pending reconvergences, then suspended paths (both
  /// oldest first), then the running path.
  std::vector<LaneGroup> groups;
  /// The shared memory that the events access. A wgmma has spans only if its values are computed.
  std::vector<SharedSpan> spans;
};

}  // namespace hgemmsim
