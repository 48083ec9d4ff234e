#include "tools/study/worker_process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "sim/base/warnings.hpp"

namespace hgemmsim::study {
namespace {

double seconds_of(const timeval& time) { return time.tv_sec + time.tv_usec / 1e6; }

std::string death_text(int status) {
  if (!WIFSIGNALED(status))
    return fmt::format("its process ended with status {} and no result", WEXITSTATUS(status));
  return fmt::format("its process ended on a signal: {}{}", strsignal(WTERMSIG(status)),
                     WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : "");
}

}  // namespace

WorkerProcess::WorkerProcess(const std::filesystem::path& program, const Task& task)
    : task_(task), output_(memfd_create("result", MFD_CLOEXEC)) {
  const std::string line = task_line(task);
  const std::array<const char*, 5> words = {"hgemmsim", "sweep", "--task", line.c_str(), nullptr};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output_, STDOUT_FILENO);
  const int error = output_ < 0 ? errno
                                : posix_spawn(&id_, program.c_str(), &files, nullptr,
                                              const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return;
  close(output_);
  throw InputError(fmt::format("cannot start a worker: {}", std::strerror(error)));
}

WorkerProcess::~WorkerProcess() {
  if (id_ != 0) {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  close(output_);
}

std::optional<Result> WorkerProcess::finished() {
  int status = 0;
  rusage usage{};
  if (wait4(id_, &status, WNOHANG, &usage) == 0) {
    if (task_.timeout_seconds == 0 || age_.seconds() < task_.timeout_seconds) return std::nullopt;
    return Result{Status::timed_out,
                  fmt::format("it ran past --timeout {}", task_.timeout_seconds)};
  }
  id_ = 0;
  Result result = parse_result(output()).value_or(Result{Status::crashed, death_text(status)});
  result.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  return result;
}

std::string WorkerProcess::output() const {
  std::string text(std::max<off_t>(0, lseek(output_, 0, SEEK_END)), '\0');
  text.resize(std::max<ssize_t>(0, pread(output_, text.data(), text.size(), 0)));
  return text;
}

std::string answer_task(const Task& task, const ProgressListener& progress) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const WarningCollector warnings;
  Result result = perform(task, progress);
  result.warnings = warnings.messages();
  return result_line(result) + "\n";
}

}  // namespace hgemmsim::study
