#include "sim/driver/session.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "sim/base/platform/host.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/fit_program.hpp"
#include "sim/driver/prepared_launch.hpp"
#include "sim/driver/time_launch.hpp"
#include "sim/driver/trace_origin.hpp"
#include "sim/isa/unsupported_sass.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim {
namespace {

constexpr const char* kTraceIsFixed = "a trace has its own code and sizes";

RunResult run_on_cold_gpu(PreparedLaunch& launch, const RunOptions& options,
                          const SourceWrapper& wrap) {
  {
    Device device(launch.report.gpu);
    time_launch(launch, device, options, wrap);
  }
  return launch.finish();
}

}  // namespace

Session::Session(GpuConfig gpu, std::vector<std::string> settings)
    : gpu_(std::move(gpu)), settings_(std::move(settings)) {}

Session Session::open(const std::string& gpu, const std::vector<std::string>& settings) {
  return Session(load_gpu(gpu, settings), settings);
}

RunInput Session::load(const InputChoice& choice) const {
  if (choice.in_memory.workload.empty() && is_trace_file(choice.name)) {
    if (!choice.params.empty() || !choice.flags.empty() || !choice.in_memory.empty())
      throw InputError({choice.name}, kTraceIsFixed);
    return TraceInput{choice.name};
  }
  Workload workload = load_workload(choice.name, choice.params, gpu_.sm.count, choice.in_memory);
  add_compiler_flags(workload, choice.flags, choice.flags_origin);
  return workload;
}

RunResult Session::run(const RunRequest& request, const SourceWrapper& wrap) {
  const Stopwatch start;
  const auto simulate_input = [&](const auto& input) {
    return this->simulate(input, request.options, wrap);
  };
  RunResult result =
      request.record_to.empty() ? std::visit(simulate_input, request.input) : record(request, wrap);
  result.report.settings = settings_;
  result.report.host.peak_memory_bytes = peak_memory_bytes();
  result.report.host.wall_seconds = start.seconds();
  return result;
}

RunResult Session::record(const RunRequest& request, const SourceWrapper& wrap) const {
  const Workload* workload = request.workload();
  if (workload == nullptr) throw InputError({request.record_to}, "only a workload can be recorded");
  if (gpu_.isa.warp_size != kWarpSize) {
    throw InputError(
        {request.record_to},
        "a trace file has warps of 32 lanes; record it so, and set sm.warp_size for its replay");
  }
  RunOptions options = request.options;
  options.timing_only = true;
  options.fast = false;
  std::optional<Recorder> recorder;
  RunResult result = simulate(*workload, options, [&](TraceSource& source) -> TraceSource& {
    return recorder.emplace(wrap ? wrap(source) : source);
  });
  recorder->save(request.record_to, origin_of(*workload, gpu_, options.warm), gpu_.sm.divergence);
  return result;
}

RunResult Session::simulate(const Workload& workload, const RunOptions& options,
                            const SourceWrapper& wrap) const try {
  return run_on_cold_gpu(*prepare_workload(workload, gpu_, options), options, wrap);
} catch (const UnsupportedSass& refusal) {
  if (options.isa || !has_ptx(workload)) throw;
  spdlog::warn("{}\nTrying its PTX instead, which is timed less well.",
               with_plain_names(refusal.what()));
  RunOptions as_ptx = options;
  as_ptx.isa = Isa::ptx;
  return simulate(workload, as_ptx, wrap);
}

RunResult Session::simulate(const TraceInput& trace, const RunOptions& options,
                            const SourceWrapper& wrap) const {
  if (options.isa || options.as_written) throw InputError({trace.file}, kTraceIsFixed);
  if (options.fast) throw InputError({trace.file}, "a trace can only be replayed whole");
  const std::unique_ptr<TraceFile> file = open_trace(trace.file);
  const TraceHeader& header = file->header();
  refuse_missing_features(header.program, gpu_, {trace.file});
  const char* reason = reason_to_execute_again(header, gpu_, options.warm);
  if (reason == nullptr)
    return run_on_cold_gpu(*prepare_replay(*file, trace.file, gpu_), options, wrap);

  try {
    const Workload workload = load_recorded_workload(header, gpu_);
    RunOptions again = options;
    again.timing_only = true;
    // On a GPU that takes no SASS, PTX is the only way to run the kernel.
    if (header.program.isa == Isa::ptx || gpu_.isa.takes_sass()) again.isa = header.program.isa;
    RunResult result = simulate(workload, again, [&](TraceSource& source) -> TraceSource& {
      require_recorded_code(header, workload, source.program());
      return wrap ? wrap(source) : source;
    });
    spdlog::info("{}: executed its workload again, because {}", trace.file.string(), reason);
    return result;
  } catch (const InputError& error) {
    throw InputError({trace.file},
                     fmt::format("its workload must be executed again, because {}; but {}", reason,
                                 error.what()));
  }
}

RunResult Session::simulate(const LiveLaunch& live, const RunOptions& options,
                            const SourceWrapper& wrap) {
  if (options.warm) throw InputError({live.name}, "a live launch cannot run a second time");
  const std::unique_ptr<PreparedLaunch> launch = prepare_live_launch(live, gpu_, options);
  launch->report.warm = live_device_ != nullptr;
  if (live_device_ == nullptr) live_device_ = std::make_unique<Device>(gpu_);
  time_launch(*launch, *live_device_, options, wrap);
  return launch->finish();
}

}  // namespace hgemmsim
