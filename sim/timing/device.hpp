#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "sim/config/gpu_config.hpp"
#include "sim/timing/remote_range.hpp"
#include "sim/timing/sm_observer.hpp"
#include "sim/timing/statistics.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim {
class ScalingProfile;
namespace timing {
class SmSampler;
}  // namespace timing

struct Progress {
  std::uint64_t blocks_done = 0, blocks = 0, warp_instructions = 0;
  Cycle cycles = 0;
};

struct TimingOptions {
  int threads = 1;  ///< Host threads; no result depends on it.
  /// A warp that issues more than this is taken to be in an endless loop.
  std::uint64_t max_warp_instructions = 5'000'000;
  /// A launch is also taken to loop if no block ends while this many times that limit issue. On a
  /// full GPU, a single warp would take hours to reach its own limit.
  static constexpr std::uint64_t kLoopLimitWarps = 200;
  /// Called often, on the calling thread.
  std::function<void(const Progress&)> on_progress;
  SmObserver* observer = nullptr;  ///< An optional observer of SM `observed_sm`.
  std::optional<int> observed_sm;  ///< None: the SM that runs block 0.
  /// If there is one, only its leaders are simulated, and the statistics are its estimate.
  timing::SmSampler* sampler = nullptr;
  ScalingProfile* scaling = nullptr;  ///< If there is one, a sample of the windows is added to it.
  std::vector<RemoteRange> remote_ranges;  ///< Sorted.
};

/// A GPU's clock and caches. It starts cold, and each launch finds L2 and the instruction caches
/// as the one before left them.
class Device {
 public:
  explicit Device(const GpuConfig& gpu);
  ~Device();

  /// Times one launch. Throws InputError if it cannot run on this GPU, and KernelFault if it
  /// faults or hangs.
  Statistics run(TraceSource& source, const TimingOptions& options);

  /// Makes the GPU cold again. A launch that has thrown leaves it in no usable state.
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hgemmsim
