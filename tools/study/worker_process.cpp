#include "tools/study/worker_process.hpp"

#include <fmt/format.h>

#include "sim/base/warnings.hpp"

namespace hgemmsim::study {
namespace {

std::string death_text(const ProcessExit& exit) {
  if (exit.signal == 0)
    return fmt::format("its process ended with status {} and no result", exit.code);
  return fmt::format("its process ended on a signal: {}{}", exit.signal_name(),
                     exit.was_killed() ? ", perhaps for lack of memory" : "");
}

}  // namespace

WorkerProcess::WorkerProcess(const std::filesystem::path& program, const Task& task)
    : task_(task),
      process_({.program = program,
                .arguments = {"hgemmsim", "sweep", "--task", task_line(task)},
                .open_output = &output_.descriptor()}) {}

std::optional<Result> WorkerProcess::finished() {
  if (!process_.has_ended()) {
    if (task_.timeout_seconds == 0 || age_.seconds() < task_.timeout_seconds) return std::nullopt;
    return Result{Status::timed_out,
                  fmt::format("it ran past --timeout {}", task_.timeout_seconds)};
  }
  const ProcessExit exit = process_.wait();
  Result result =
      parse_result(output_.contents()).value_or(Result{Status::crashed, death_text(exit)});
  result.cpu_seconds = exit.cpu_seconds;
  return result;
}

std::string serve_task(const Task& task, const ProgressListener& progress) {
  const WarningCollector warnings;
  Result result = perform(task, progress);
  result.warnings = warnings.messages();
  return result_line(result) + "\n";
}

}  // namespace hgemmsim::study
