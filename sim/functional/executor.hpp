#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/functional/launch_effects.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim {

enum class Values : std::uint8_t {
  all,
  /// All, and the hazard checks follow those that a GPU leaves undefined. See LaunchEffects.
  checked,
  /// Only those that reach an address, a branch or a guard. The trace is the same.
  for_timing,
};

/// Whether a run reads or writes the contents of global memory. If not, regions need no data.
/// `maps_apart`: any tensor maps there have regions of their own, with data.
bool needs_global_data(const Program& program, Values values, bool maps_apart = false);

/// Gives the region with this index its contents, before they are first read or written. It is
/// called once for each region that needs them, on any thread.
using RegionFiller = std::function<void(std::size_t region)>;

/// Executes a launch as its trace is asked for. `program`, `gpu`, the regions' data and `effects`,
/// which need all values, must outlive it. Throws InputError, listing every instruction that it
/// cannot execute.
std::unique_ptr<TraceSource> make_executor(const Program& program, const Launch& launch,
                                           std::vector<MemoryRegion> regions, const GpuConfig& gpu,
                                           Values values, LaunchEffects* effects = nullptr,
                                           RegionFiller fill = {});

/// Drives a source to its end without timing, with up to `resident_blocks` blocks taking turns.
/// Throws KernelFault if it hangs, or if a warp issues more than `max_warp_instructions`.
void run_untimed(TraceSource& source, int resident_blocks,
                 std::uint64_t max_warp_instructions = 5'000'000);

}  // namespace hgemmsim
