#include "tools/study/worker.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <new>

#include "sim/config/load_config.hpp"
#include "sim/driver/run_trace.hpp"
#include "sim/trace/trace_file.hpp"
#include "sim/workload/kernel_code.hpp"
#include "tools/study/json.hpp"

namespace hgemmsim::study {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, input, gpu, settings, shape, params, flags, isa, warm,
                                   check)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Task, point, threads, timeout_seconds, trace_name, trace_file,
                                   records, shows_progress)

namespace {

/// None if the task's trace cannot serve. Whatever is wrong, execution then tells it in its words.
std::optional<Report> run_through_trace(const Task& task, const Workload& workload,
                                        const GpuConfig& gpu, const RunOptions& options) try {
  std::error_code ignored;
  if (std::filesystem::exists(task.trace_file, ignored)) {
    if (open_trace(task.trace_file)->header().depends_on_time) return std::nullopt;
    return replay_trace(task.trace_file, gpu, options);
  }
  if (task.records) return record_trace(workload, gpu, options, task.trace_file);
  return std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

Report simulate(const Task& task, const Forecast& forecast, bool& replayed) {
  const Point& point = task.point;
  const GpuConfig gpu = load_gpu(point.gpu, point.settings);
  const RunOptions options{.isa = parse_isa_choice(point.isa),
                           .timing_only = !point.check,
                           .warm = point.warm,
                           .timing = {.threads = task.threads},
                           .forecast = forecast};
  if (is_trace_file(point.input)) {
    if (!point.shape.empty() || !point.params.empty() || !point.flags.empty() || options.isa)
      throw InputError({point.input}, "a trace has its own code and sizes");
    return replay_trace(point.input, gpu, options);
  }
  std::vector<std::string> overrides;
  if (!point.shape.empty()) overrides = mnk_overrides(point.shape);
  overrides.insert(overrides.end(), point.params.begin(), point.params.end());
  Workload workload = load_workload(point.input, overrides, gpu.sm.count);
  add_compiler_flags(workload, point.flags, {"--flag"});

  std::optional<Report> report = run_through_trace(task, workload, gpu, options);
  if (!report) return run_workload(workload, gpu, options).report;
  replayed = report->mode == RunMode::replay;
  report->name = workload.name;
  report->mode = RunMode::timing_only;
  return std::move(*report);
}

}  // namespace

std::string task_line(const Task& task) {
  return nlohmann::json(task).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Task parse_task(std::string_view line) try {
  return nlohmann::json::parse(line).get<Task>();
} catch (const Json::exception&) {
  throw InputError("this is not a task from a sweep");
}

Result perform(const Task& task, const Forecast& forecast) try {
  Result result;
  Report report = simulate(task, forecast, result.replayed);
  report.settings = task.point.settings;
  Json json = Json::parse(json_report(report));
  json.erase("host");
  json.erase("counter_definitions");
  result.report = json_text(json);
  if (report.has_hazards()) {
    result.status = Status::wrong_result;
    result.reason = hazards_summary(report);
  } else if (report.check && !report.check->passed) {
    result.status = Status::wrong_result;
    result.reason = "the result failed its check: " + report.check->summary();
  }
  return result;
} catch (const InputError& error) {
  return {Status::refused, error.what()};
} catch (const KernelFault& fault) {
  return {Status::faulted, fault.what()};
} catch (const std::bad_alloc&) {
  return {Status::crashed, "this run needs more memory than the host has"};
} catch (const std::exception& error) {
  return {Status::crashed, error.what()};
}

bool only_changes_timing(std::string_view key) {
  constexpr std::array kPatterns = {"clocks.*",     "launch.*",     "pipes.*",      "lsu.*",
                                    "fetch.*",      "l1.*",         "crossbar.*",   "l2.*",
                                    "dram.*",       "energy.*",     "*latency",     "*interval",
                                    "*_per_cycle",  "*queue",       "shared.banks", "sm.scheduler",
                                    "tensor.units", "tensor.[mnk]", "*_depth"};
  const std::string name(key);
  return std::ranges::any_of(
      kPatterns, [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; });
}

}  // namespace hgemmsim::study
