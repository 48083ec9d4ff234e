#pragma once

#include "sim/functional/step.hpp"

// Rules that tie a warp to the other warps of its warpgroup and of its cluster: wgmma needs all
// four warps, setmaxnreg has a direction, and arrivals at the cluster barrier alternate with waits.
namespace hgemmsim::functional {

class StepBuilder;

/// The per-warp state that these rules need.
struct WarpHistory {
  bool finished = false;
  U32 registers = 0;  ///< Registers per thread, after any setmaxnreg.
  U64 wgmmas = 0;
  U64 cluster_phases = 0;               ///< Cluster barrier phases at which the warp has arrived.
  LaneMask lanes_in_phase = kAllLanes;  ///< Lanes that have arrived in the latest of those phases.
  LaneMask lanes_to_wait = 0;           ///< Lanes that have arrived and not waited since.
};

/// Emits a step that checks the instruction, if a rule applies to it. The step throws LaneFault.
void decode_warp_rules(StepBuilder& b);

/// Notes that the warp's last lanes have exited. Throws LaneFault if its warpgroup still needs it,
/// or if its block ends with tensor memory allocated.
void finish_warp(const Frame& frame);

}  // namespace hgemmsim::functional
