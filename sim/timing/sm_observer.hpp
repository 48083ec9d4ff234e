#pragma once

#include <cstdint>

#include "sim/timing/statistics.hpp"

namespace hgemmsim {

/// Where a warp sits in its SM. A later warp takes the place of one that has ended.
struct WarpSlot {
  int sub_core = 0, slot = 0;
};

/// What an instruction can keep busy after it has issued.
enum class Activity : std::uint8_t {
  pipe,       ///< The instruction's pipe. For wgmma, also the tensor cores' time after that.
  banks,      ///< The banks of L1 and shared memory.
  access,     ///< A load, store or cp.async, from its issue until it is complete.
  bulk_copy,  ///< A bulk copy, from its issue until it has landed.
};

/// Observes one SM. Calls come from one thread at a time. The cycles of one warp are reported in
/// order of time; other calls are not. Every span excludes its `until`.
class SmObserver {
 public:
  virtual ~SmObserver() = default;

  /// A launch's overhead is over at `start`, the first of its active cycles.
  virtual void on_launch(Cycle start) = 0;
  virtual void on_warp_start(WarpSlot warp, std::uint64_t block, int index, Cycle start) = 0;
  /// Cycles that are charged to `pc`; `selected` is the one in which it issues. The span may be
  /// empty. Cycles between two spans are `wait`, for the instruction of the second.
  virtual void on_cycles(WarpSlot warp, std::uint32_t pc, Stall reason, Cycle from,
                         Cycle until) = 0;
  virtual void on_activity(WarpSlot warp, std::uint32_t pc, Activity activity, Cycle from,
                           Cycle until) = 0;
};

}  // namespace hgemmsim
