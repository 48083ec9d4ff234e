#pragma once

#include "sim/timing/launch_run.hpp"

namespace hgemmsim::timing {

/// Adds up what the threads, the SMs and the memory system counted during one launch.
Statistics summarise(const Kernel& kernel, const LaunchRun& launch,
                     const MemorySystem::Activity& memory, Cycle active_cycles);

}  // namespace hgemmsim::timing
