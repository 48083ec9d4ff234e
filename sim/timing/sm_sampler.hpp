#pragma once

#include <span>
#include <vector>

#include "sim/timing/cluster_dispatcher.hpp"
#include "sim/timing/launch_totals.hpp"
#include "sim/timing/memory/memory_system.hpp"
#include "sim/timing/sm/block.hpp"

namespace hgemmsim::timing {

/// Lets one launch simulate only some SMs, the leaders. The sampler stands for the other SMs, the
/// followers, before the CTA scheduler, the memory system and the clocks. sim/sampling has the one
/// implementation.
class SmSampler {
 public:
  virtual ~SmSampler() = default;

  /// Starts the launch, and returns the leaders, in groups that one thread must advance together.
  /// `memory` serves the launch until finish().
  virtual std::vector<std::vector<int>> begin(MemorySystem& memory, Cycle start) = 0;

  // These replace the CTA scheduler's. `assign` is called for the leaders only.
  virtual Cycle next_event() const = 0;
  virtual void dispatch(Cycle horizon, const ClusterDispatcher::Assign& assign) = 0;
  virtual void note_end(int sm, const EndedBlock& block) = 0;

  /// An SM does `share` times the work of `leader`. The share of an empty SM is 0.
  struct Role {
    int leader = 0;
    double share = 0;
  };
  virtual Role role_of(int sm) const = 0;

  /// Copies a leader's requests of this window for its followers. It runs on the leader's thread.
  virtual void replicate(int sm, std::span<MemoryRequest> requests) = 0;
  /// Serves the copies, and sets the time of each leader's request to that of its response.
  virtual void serve(Cycle window_start, ThreadTeam& team) = 0;

  /// Ends a window, in which the SM clock was `mhz`. Returns false to stop the launch early.
  virtual bool end_window(Cycle now, double mhz) = 0;

  /// Ends the launch, and turns the sample's totals into an estimate of the whole launch's.
  virtual void finish(LaunchTotals& totals) = 0;
};

}  // namespace hgemmsim::timing
