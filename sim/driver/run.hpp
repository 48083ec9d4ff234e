#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/report/report.hpp"
#include "sim/timing/device.hpp"
#include "sim/workload/buffers.hpp"
#include "sim/workload/workload.hpp"

// The way through the simulator: read, execute, time, check. Each function throws InputError for
// input that cannot be run, and KernelFault if the kernel faults or hangs.
namespace hgemmsim {

/// How far a run has come, and how long it may still take.
struct Outlook {
  /// What happens after `seconds_left`.
  enum class Until : std::uint8_t {
    unknown,  ///< It is too early to tell.
    end,
    loop_limit,  ///< Nothing tells when it ends. If no block does, it is stopped as an endless
                 ///< loop.
  };

  std::uint64_t blocks_done = 0, blocks = 0;
  Cycle cycles = 0;
  double seconds = 0, seconds_left = 0;
  Until until = Until::unknown;
  bool can_estimate = false;  ///< With RunOptions::estimate_budget it would be quicker.
};

struct Forecast {
  std::function<void(const Outlook&)> tell;  ///< Called often, on the calling thread.
  double after_seconds = 3;                  ///< Until then, no time is spent on a prediction.
};

struct RunOptions {
  std::optional<Isa> isa;  ///< None: SASS if it can be had, else PTX.
  bool timing_only = false;
  bool checks = true;  ///< Look for hazards, unless timing only.
  bool warm = false;   ///< Launch twice, on fresh inputs each time, and report the second.
  TimingOptions timing;
  /// If not 0, and timing only with no SourceWrapper: a launch with more warp instructions is
  /// estimated from samples of about so many, where that is sound.
  std::uint64_t estimate_budget = 0;
  Forecast forecast;
};

struct RunResult {
  Report report;  ///< A failed check is told here, not thrown.
  /// As the launch left them, in the order of Workload::buffers. Empty if timing only.
  std::vector<Buffer> buffers;
  std::string printed;  ///< By the kernel's printf. Empty if timing only.
};

constexpr int kMaxHostThreads = 1024;
/// The cores that this process may use.
int available_threads();

/// The workload's kernel, read for this GPU.
Program load_program(const Workload& workload, const GpuConfig& gpu, std::optional<Isa> isa);

/// Gives what stands between the executor and timing, as a recorder does.
using SourceWrapper = std::function<TraceSource&(TraceSource& executor)>;

/// `wrap`, if given, is called once, for the launch that is reported.
RunResult run_workload(const Workload& workload, const GpuConfig& gpu, const RunOptions& options,
                       const SourceWrapper& wrap = {});

}  // namespace hgemmsim
