#include "tools/study/worker.hpp"

#include <algorithm>
#include <new>

#include "sim/driver/session.hpp"
#include "sim/trace/trace_file.hpp"
#include "sim/workload/kernel_code.hpp"
#include "tools/study/json.hpp"

namespace hgemmsim::study {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, input, gpu, settings, shape, params, flags, isa, warm,
                                   check, fast)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Task, point, threads, timeout_seconds, trace_name, trace_file,
                                   records, shows_progress)

namespace {

/// Replays or records the trace that the task shares with others. None if the trace cannot be used:
/// the workload then runs as usual, and reports any error itself.
std::optional<Report> run_through_trace(const Task& task, Session& session,
                                        RunRequest request) try {
  std::error_code ignored;
  if (std::filesystem::exists(task.trace_file, ignored)) {
    if (open_trace(task.trace_file)->header().depends_on_time) return std::nullopt;
    request.input = TraceInput{task.trace_file};
    request.options.isa.reset();
  } else if (task.records) {
    request.record_to = task.trace_file;
  } else {
    return std::nullopt;
  }
  return session.run(request).report;
} catch (const InputError&) {
  return std::nullopt;
}

Report simulate(const Task& task, const ProgressListener& progress, bool& replayed) {
  const Point& point = task.point;
  Session session = Session::open(point.gpu, point.settings);
  const RunOptions options{.isa = parse_isa_choice(point.isa),
                           .timing_only = !point.check,
                           .warm = point.warm,
                           .timing = {.threads = task.threads},
                           .fast = point.fast,
                           .progress = progress};
  InputChoice choice{.name = point.input, .flags = point.flags};
  if (!point.shape.empty()) choice.params = mnk_overrides(point.shape);
  choice.params.insert(choice.params.end(), point.params.begin(), point.params.end());
  const RunRequest request{session.load(choice), options};

  const Workload* workload = request.workload();
  std::optional<Report> report;
  // Recording a trace would simulate the whole launch.
  if (workload != nullptr && !point.fast) report = run_through_trace(task, session, request);
  if (!report) return session.run(request).report;
  replayed = report->mode == RunMode::replay;
  report->name = workload->name;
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

Result perform(const Task& task, const ProgressListener& progress) try {
  Result result;
  const Report report = simulate(task, progress, result.replayed);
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

}  // namespace hgemmsim::study
