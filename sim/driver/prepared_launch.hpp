#pragma once

#include <filesystem>
#include <memory>

#include "sim/driver/request.hpp"
#include "sim/functional/executor.hpp"
#include "sim/trace/trace_file.hpp"

namespace hgemmsim {

/// A launch whose code has been read and whose shape has been checked. It hides the kind of input
/// from time_launch().
class PreparedLaunch {
 public:
  virtual ~PreparedLaunch() = default;

  /// A source of the launch's events, which computes the values that the request asks for. Each
  /// call starts from the initial memory, and must follow the destruction of the previous source.
  /// A live launch can be opened once.
  virtual std::unique_ptr<TraceSource> open() = 0;

  /// A source of the same events that has no effect on memory, and may coexist with others. Null
  /// if addresses or branches depend on the contents of global memory.
  virtual std::unique_ptr<TraceSource> open_without_data() const = 0;

  /// The launch as sampling needs it. None for a trace.
  virtual std::optional<EstimateInput> estimate_input() const { return std::nullopt; }

  /// Whether the launch is one of a program's, which may have thousands.
  virtual bool is_live() const { return false; }

  /// Checks the outputs and hands over the report. Every source must have been destroyed.
  virtual RunResult finish() { return {std::move(report)}; }

  Report report;  ///< Describes the launch. time_launch() adds the statistics.
};

/// The values that an executor computes under these options.
inline Values values_for(const RunOptions& options) {
  if (options.timing_only) return Values::for_timing;
  return options.checks ? Values::checked : Values::all;
}

// The arguments of these must outlive the result. Each throws InputError.
std::unique_ptr<PreparedLaunch> prepare_workload(const Workload& workload, const GpuConfig& gpu,
                                                 const RunOptions& options);
std::unique_ptr<PreparedLaunch> prepare_replay(const TraceFile& trace,
                                               const std::filesystem::path& file,
                                               const GpuConfig& gpu);
std::unique_ptr<PreparedLaunch> prepare_live_launch(const LiveLaunch& live, const GpuConfig& gpu,
                                                    const RunOptions& options);

}  // namespace hgemmsim
