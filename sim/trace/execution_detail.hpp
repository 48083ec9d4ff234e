#pragma once

#include <cstdint>
#include <vector>

#include "sim/base/lanes.hpp"

namespace hgemmsim {

/// Lanes of a warp that are together, or are to meet.
struct LaneGroup {
  enum class State : std::uint8_t {
    ready,
    yielded,
    at_join,
    at_warp_sync,
    at_barrier,
    running,
    join_at_pc,       ///< The lanes will meet at `pc`.
    join_at_barrier,  ///< They will meet at the convergence barrier whose number `pc` is.
  };

  State state = State::running;
  std::uint32_t pc = 0;
  LaneMask lanes = 0;

  bool operator==(const LaneGroup&) const = default;
};

/// Shared memory that a bulk copy, st.async or wgmma touches. Addresses have the rank in their top
/// byte.
struct SharedSpan {
  std::uint32_t event = 0;  ///< Index into TraceChunk::events.
  std::uint32_t address = 0, bytes = 0;
  bool written = false;
  std::uint32_t barrier = 0;  ///< The mbarrier that counts a bulk copy's write.
};

/// What an executor can tell of a chunk beyond its trace. A trace file adds nothing to it.
struct ExecutionDetail {
  /// Asks for chunks of one event, and for `groups`.
  bool step_by_step = false;
  /// Before that event: the joins, oldest first; the parked paths, likewise; the running path.
  std::vector<LaneGroup> groups;
  /// A wgmma has them only if its values are computed.
  std::vector<SharedSpan> spans;
};

}  // namespace hgemmsim
