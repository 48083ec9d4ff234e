#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/functional/launch_effects.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim {

/// Which values the executor computes.
enum class Values : std::uint8_t {
  all,
  /// All values, with hazard checks that track the undefined ones. See LaunchEffects.
  checked,
  /// Only the values that reach an address, a branch or a guard. The trace is the same.
  for_timing,
  /// As `for_timing`, but the contents of global memory are neither read nor written. A warp that
  /// does need them throws SliceObstacle, and one that never takes such a path does not.
  without_data,
};

/// Whether a run reads or writes the contents of global memory. If not, regions need no data.
/// `maps_apart` says that any tensor maps in global memory have regions of their own, with data.
bool needs_global_data(const Program& program, Values values, bool maps_apart = false);

/// Initialises the contents of a region lazily, before they are first read or written. It is called
/// once for each region that needs them, on any thread.
using RegionFiller = std::function<void(std::size_t region)>;

/// Creates the functional simulator: a trace source that executes a launch on demand. `program`,
/// `gpu`, the regions' data and `effects` must outlive it, and `effects` requires all values.
/// Throws InputError, listing every instruction that it cannot execute.
std::unique_ptr<TraceSource> make_executor(const Program& program, const Launch& launch,
                                           std::vector<MemoryRegion> regions, const GpuConfig& gpu,
                                           Values values, LaunchEffects* effects = nullptr,
                                           RegionFiller fill = {});

/// How run_untimed() shares out its blocks. Its results depend on `sms`, but not on `threads`.
struct UntimedWorkers {
  int sms = 1;  ///< At most the number of SMs of the source's GPU.
  int threads = 1;
};

/// Runs a trace source to completion without timing, with up to `resident_blocks` blocks at a time.
/// Throws KernelFault on a deadlock, or if a warp issues more than `max_warp_instructions`.
void run_untimed(TraceSource& source, int resident_blocks,
                 std::uint64_t max_warp_instructions = 5'000'000, UntimedWorkers workers = {});

}  // namespace hgemmsim
