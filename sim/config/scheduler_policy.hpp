#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim/config/gpu_config.hpp"

namespace hgemmsim {

/// Bit i stands for the warp in slot i of a sub-core.
using WarpSet = std::uint64_t;

/// The order in which a warp and its block started: a later start has a higher number.
struct WarpAge {
  std::int64_t warp, block;
};

/// Chooses which warp of one sub-core issues.
class WarpScheduler {
 public:
  static constexpr int kNone = -1;

  virtual ~WarpScheduler() = default;

  /// Returns a member of `eligible`, which is not empty, and that warp issues; or kNone to leave
  /// the cycle unused. `last` issued last, and has `yielded` if it asks for another to go first.
  virtual int pick(WarpSet eligible, int last, bool yielded) = 0;

  /// Whether pick() may return kNone. If not, pick() is skipped when only one warp is eligible.
  virtual bool may_leave_cycles_unused() const { return false; }

  /// A new warp has taken the slot.
  virtual void on_start(int /*slot*/, WarpAge /*age*/) {}
  /// The warp has exited, or begun to wait for global memory or a barrier.
  virtual void on_long_wait(int /*slot*/) {}
};

/// The values of `sm.scheduler`.
std::vector<std::string> scheduler_names();
std::unique_ptr<WarpScheduler> make_warp_scheduler(const SmConfig& sm);

}  // namespace hgemmsim
