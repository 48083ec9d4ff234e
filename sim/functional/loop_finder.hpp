#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sim/functional/independent_warp.hpp"

namespace hgemmsim::functional {

/// A stretch of one warp's run in which a main loop is periodic: every period executes the same
/// instructions on the same shared addresses, and adds the same amounts to the loop's registers. A
/// main loop is one that accesses global memory or waits for other warps.
struct PeriodicLoop {
  /// The longest jump within the stretch. It has no periods if the stretch is too short for one.
  LoopJump jump;
  std::vector<U32> pcs;  ///< The instructions of one period, in order.
  /// The waits in one period: for mbarriers, or for block barriers if there are none of those.
  U32 waits = 0;
};

struct WarpLoops {
  std::vector<PeriodicLoop> loops;  ///< In order.
  U64 executed = 0;                 ///< The instructions that were not jumped over.
  bool has_ended = false;
};

/// Runs a started warp to its end, or until it has executed `max_instructions`, and jumps over the
/// periodic stretches of its loops. It adds the whole run to `executions`, by PC, and shows `visit`
/// the chunks that it really executed. Throws KernelFault.
WarpLoops find_loops(IndependentWarp& warp, std::span<double> executions, U64 max_instructions,
                     const std::function<void(const TraceChunk&)>& visit = {});

}  // namespace hgemmsim::functional
