#include "sim/driver/run_trace.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "sim/base/platform/sha256.hpp"
#include "sim/base/text.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/fit_program.hpp"
#include "sim/driver/forecaster.hpp"
#include "sim/driver/time_launch.hpp"
#include "sim/report/version.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/trace_file.hpp"

namespace hgemmsim {
namespace {

/// A hash of all that decides when things happen in a launch, other than the launch itself.
std::string timing_conditions(GpuConfig gpu, bool warm) {
  std::string text = fmt::format("{} {}", version(), warm);
  for (const Key& key : keys_of(gpu)) text += " " + value_text(key);
  return sha256(text).substr(0, 16);
}

TraceOrigin origin_of(const Workload& workload, const GpuConfig& gpu, bool warm) {
  TraceOrigin origin{.workload = workload.built_in
                                     ? workload.name
                                     : std::filesystem::absolute(workload.file).string(),
                     .gpu = gpu.name,
                     .scheduled_for = gpu.isa.scheduled_for,
                     .conditions = timing_conditions(gpu, warm)};
  for (const WorkloadParam& param : workload.params)
    origin.params.push_back(param.name + "=" + number_text(param.value));
  if (workload.gemm) origin.operations = std::llround(workload.gemm->operations());
  return origin;
}

std::vector<WorkloadParam> recorded_params(const TraceOrigin& origin, const Location& where) {
  std::vector<WorkloadParam> params;
  for (const std::string& text : origin.params) {
    const std::vector<std::string_view> sides = split(text, '=');
    const auto integer = parse_integer(sides.back());
    const auto real = parse_real(sides.back());
    if (sides.size() != 2 || !(integer || real))
      throw InputError(where, fmt::format("'{}' in params is not NAME=NUMBER", text));
    params.push_back({std::string(sides[0]), integer ? Number(*integer) : Number(*real)});
  }
  return params;
}

/// One control annotation in a hand-written trace turns off the deriving of all the others.
void warn_if_loads_are_never_awaited(const Program& program, const std::filesystem::path& file) {
  const auto is_load = [](const Instruction& instruction) {
    return instruction.pipe == Pipe::memory && !instruction.destinations.empty();
  };
  const auto holds_counter = [](const Instruction& instruction) {
    return instruction.control.write_counter != kNoCounter;
  };
  if (std::ranges::none_of(program.instructions, is_load) ||
      std::ranges::any_of(program.instructions, holds_counter))
    return;
  spdlog::warn(
      "{}: no load holds a counter, so nothing waits for one; add 'derive_control yes' to have "
      "them assigned",
      file.string());
}

/// Stall counts keep the meaning that they had for the GPU on which they were recorded.
Datapath compiler_datapath(const TraceOrigin& origin, const GpuConfig& gpu, const Location& where) {
  const std::string& name = origin.scheduled_for;
  if (name.empty() || name == gpu.isa.scheduled_for) return gpu.compiler_datapath;
  const std::vector<std::string> known = built_in_gpus();
  if (std::ranges::find(known, name) != known.end()) return load_gpu(name).compiler_datapath;
  throw InputError(
      where, fmt::format("scheduled_for: no built-in GPU '{}'{}", name, suggest(name, known)));
}

/// Why the recorded events might not be those of this run; null if they are.
const char* reason_to_execute(const TraceHeader& header, const GpuConfig& gpu, bool warm) {
  if (header.divergence && header.divergence != gpu.sm.divergence)
    return "its warps split, and it was recorded with another sm.divergence";
  if (header.depends_on_time && header.origin.conditions != timing_conditions(gpu, warm))
    return "its events depend on time, and it was recorded with another GPU description, state of "
           "the caches or release";
  return nullptr;
}

Report execute_origin(const TraceHeader& header, const GpuConfig& gpu, RunOptions options,
                      const SourceWrapper& wrap) {
  if (header.origin.workload.empty()) throw InputError("it names no workload");
  const Workload workload =
      load_workload(header.origin.workload, header.origin.params, gpu.sm.count);
  const Program& recorded = header.program;
  // Where this GPU takes no SASS, PTX is the only way to run the kernel.
  if (recorded.isa == Isa::ptx || gpu.isa.takes_sass()) options.isa = recorded.isa;
  options.timing_only = true;
  return run_workload(workload, gpu, options,
                      [&](TraceSource& executor) -> TraceSource& {
                        const Program& now = executor.program();
                        if (now.isa == recorded.isa && now.target == recorded.target &&
                            now.code_hash != recorded.code_hash)
                          throw InputError({workload.source},
                                           "the kernel has changed since it was recorded");
                        return wrap ? wrap(executor) : executor;
                      })
      .report;
}

}  // namespace

Report record_trace(const Workload& workload, const GpuConfig& gpu, RunOptions options,
                    const std::filesystem::path& file) {
  options.timing_only = true;
  std::optional<Recorder> recorder;
  RunResult result = run_workload(
      workload, gpu, options,
      [&](TraceSource& executor) -> TraceSource& { return recorder.emplace(executor); });
  recorder->save(file, origin_of(workload, gpu, options.warm), gpu.sm.divergence);
  return std::move(result.report);
}

Report replay_trace(const std::filesystem::path& file, const GpuConfig& gpu,
                    const RunOptions& options, const SourceWrapper& wrap) {
  const Stopwatch start;
  const std::unique_ptr<TraceFile> trace = open_trace(file);
  const TraceHeader& header = trace->header();
  refuse_missing_features(header.program, gpu, {file});
  if (const char* reason = reason_to_execute(header, gpu, options.warm)) {
    try {
      Report report = execute_origin(header, gpu, options, wrap);
      spdlog::info("{}: executed its workload again, because {}", file.string(), reason);
      return report;
    } catch (const InputError& error) {
      throw InputError(
          {file}, fmt::format("its workload must be executed again, because {}; but {}", reason,
                              error.what()));
    }
  }

  Report report{.name = file.filename(),
                .params = recorded_params(header.origin, {file}),
                .mode = RunMode::replay,
                .gpu = gpu,
                .program = header.program,
                .launch = header.launch};
  if (report.program.name.empty()) report.program.name = report.name;
  if (header.origin.operations != 0) report.operations = header.origin.operations;
  report.gpu.compiler_datapath = compiler_datapath(header.origin, gpu, {file});
  if (header.derive_control) derive_control(report.program, report.gpu.compiler_datapath);
  warn_if_loads_are_never_awaited(report.program, file);
  report.occupancy = compute_occupancy(gpu, report.program, report.launch);

  const std::unique_ptr<TraceSource> replay = make_replay(*trace, report.program);
  const LookAhead look_ahead = [&] {
    return expect_of_source(report.launch, [&] { return make_replay(*trace, report.program); });
  };
  time_launch(
      report, with_forecast(options, report, look_ahead),
      [&](bool reported) -> TraceSource& { return reported && wrap ? wrap(*replay) : *replay; });
  finish_host_figures(report, start);
  return report;
}

}  // namespace hgemmsim
