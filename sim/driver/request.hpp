#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/functional/launch_effects.hpp"
#include "sim/report/report.hpp"
#include "sim/sampling/estimate.hpp"
#include "sim/timing/device.hpp"
#include "sim/workload/buffers.hpp"
#include "sim/workload/workload.hpp"

// What a Session is asked to simulate, and what it returns.
namespace hgemmsim {

/// How far a run has come, and how long it may still take.
struct RunProgress {
  /// What happens after `seconds_left`.
  enum class Until : std::uint8_t {
    unknown,     ///< The run has only just begun.
    end,         ///< The run ends.
    loop_limit,  ///< The launch is stopped as an endless loop, unless a block ends first.
  };

  std::uint64_t blocks_done = 0, blocks = 0;
  Cycle cycles = 0;
  double seconds = 0, seconds_left = 0;
  Until until = Until::unknown;
  bool can_estimate = false;  ///< RunOptions::fast would shorten the run.
};

struct ProgressListener {
  std::function<void(const RunProgress&)> notify;  ///< Called often, on the calling thread.
  double predict_after_seconds = 3;  ///< A shorter run spends no time on predicting its end.
};

struct RunOptions {
  std::optional<Isa> isa;  ///< None: SASS if it is available, else PTX.
  /// Compute only the values that reach an address, a branch or a guard.
  bool timing_only = false;
  bool checks = true;  ///< Look for hazards. Ignored with `timing_only`.
  bool warm = false;   ///< Launch twice, on fresh inputs each time, and report the second launch.
  TimingOptions timing;
  /// Estimate a large launch from a sample, where that is sound. Unless `timing_only`, its values
  /// come from a second run without timing.
  bool fast = false;
  std::uint64_t fast_budget = kEstimateBudget;  ///< The sample's size, in warp instructions.
  ProgressListener progress;
  bool as_written = false;  ///< Run the PTX with no if-conversion, folding or reordering.
};

/// A trace file, in text or compressed form. If its events could differ on the session's GPU, the
/// workload that it was recorded from is executed instead.
struct TraceInput {
  std::filesystem::path file;
};

/// Takes over an executor, and returns the source to run in its place.
using ExecutorAdapter = std::function<std::unique_ptr<TraceSource>(std::unique_ptr<TraceSource>)>;

/// A launch by a running CUDA program. It updates the program's memory in place, so it can run only
/// once. Everything that it points to must outlive the run.
struct LiveLaunch {
  std::string name;
  const Program* program = nullptr;
  Launch launch;
  std::vector<MemoryRegion> memory;
  LaunchEffects* effects = nullptr;  ///< Filled in even if the kernel faults.
  ExecutorAdapter adapter;           ///< If set, it gets the executor that computes the values.
};

using RunInput = std::variant<Workload, TraceInput, LiveLaunch>;

struct RunRequest {
  RunInput input;
  RunOptions options;
  /// If not empty, a workload runs for timing only, and its compressed trace is written here.
  std::filesystem::path record_to;

  /// Null for another kind of input.
  const Workload* workload() const { return std::get_if<Workload>(&input); }
  const TraceInput* trace() const { return std::get_if<TraceInput>(&input); }
};

struct RunResult {
  Report report;  ///< A failed check is reported here, not thrown.
  /// A workload's buffers after the launch, in the order of Workload::buffers, and the output of
  /// its printf calls. Both are empty after a run for timing only.
  std::vector<Buffer> buffers;
  std::string printed;
};

/// Returns a source to put between `source` and the timing model, such as a recorder or a view.
using SourceWrapper = std::function<TraceSource&(TraceSource& source)>;

}  // namespace hgemmsim
