// Other threads may hold locks when fork() is called, so the supervisor and the program's process
// before execve() make only system calls, and allocate nothing.
#include "sim/base/platform/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>

#include "sim/base/error.hpp"

namespace hgemmsim {
namespace {

/// Tells the supervisor to end all its descendants.
constexpr int kEndSignal = SIGUSR1;

std::vector<char*> null_terminated(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

template <class Report>
void send_report(int pipe, const Report& value) {
  if (write(pipe, &value, sizeof value) < 0) return;  // The reader has already gone.
}

/// Returns none if the pipe was closed first.
template <class Report>
std::optional<Report> receive_report(int pipe) {
  Report report{};
  if (TEMP_FAILURE_RETRY(read(pipe, &report, sizeof report)) != sizeof report) return std::nullopt;
  return report;
}

ProcessExit process_exit(int status, const rusage& usage) {
  const auto seconds = [](const timeval& time) { return time.tv_sec + time.tv_usec / 1e6; };
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 0, WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          seconds(usage.ru_utime) + seconds(usage.ru_stime)};
}

/// The supervisor never calls execve(), so it would otherwise keep its parent's files locked and
/// its parent's sockets connected.
void close_descriptors_except(unsigned kept) {
  syscall(SYS_close_range, STDERR_FILENO + 1, std::max(kept, 1U) - 1, 0);
  syscall(SYS_close_range, kept + 1, ~0U, 0);
}

bool redirect(int stream, const std::filesystem::path& file, int flags) {
  if (file.empty()) return true;
  const int opened = open(file.c_str(), flags, 0600);
  return opened == stream || (opened >= 0 && dup2(opened, stream) >= 0 && close(opened) == 0);
}

class Supervisor {
 public:
  explicit Supervisor(const ChildProcess::Setup& setup)
      : setup_(setup),
        arguments_(null_terminated(setup.arguments)),
        environment_(setup.environment ? null_terminated(*setup.environment)
                                       : std::vector<char*>()) {}

  /// Runs in the forked process.
  [[noreturn]] void run(int reports) {
    // A signal to the whole process group must not end the supervisor before its work is done.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &program_mask_);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, kEndSignal);
    if (getppid() != parent_) _exit(0);
    const int error = start_program();
    close_descriptors_except(reports);
    send_report(reports, error);
    for (;;) {
      siginfo_t cause{};
      if (sigwaitinfo(&all, &cause) == kEndSignal &&
          (cause.si_pid == parent_ || getppid() != parent_))
        end_descendants();
      int status = 0;
      rusage usage{};
      for (pid_t ended = 0; (ended = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        if (ended == program_) send_report(reports, process_exit(status, usage));
      }
    }
  }

 private:
  /// Returns 0, or the errno of the failure.
  int start_program() {
    std::array<int, 2> failure{};
    if (pipe2(failure.data(), O_CLOEXEC) != 0 || (program_ = fork()) < 0) return errno;
    if (program_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      sigprocmask(SIG_SETMASK, &program_mask_, nullptr);
      if (redirect(STDIN_FILENO, setup_.input, O_RDONLY) &&
          redirect(STDOUT_FILENO, setup_.output, O_WRONLY | O_CREAT) &&
          (setup_.open_output == nullptr ||
           dup2(setup_.open_output->number(), STDOUT_FILENO) >= 0) &&
          redirect(STDERR_FILENO, setup_.errors, O_WRONLY | O_CREAT))
        execve(setup_.program.c_str(), arguments_.data(),
               setup_.environment ? environment_.data() : environ);
      send_report(failure[1], errno);
      _exit(127);
    }
    close(failure[1]);
    return receive_report<int>(failure[0]).value_or(0);
  }

  /// Returns whether the supervisor has any child left.
  static bool reap_children() {
    pid_t ended = 0;
    while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) continue;
    return ended == 0;
  }

  /// The orphans of each process that ends become the supervisor's children, and are ended in turn.
  [[noreturn]] void end_descendants() const {
    constexpr int kMillisecondsPerRound = 10;
    constexpr int kRoundsOfGrace = 100;
    std::array<pid_t, 1024> warned{};
    std::size_t count = 0;
    const auto end = [&](pid_t child, int round) {
      if (round >= kRoundsOfGrace) {
        kill(child, SIGKILL);
      } else if (count < warned.size() && std::ranges::count(warned, child) == 0) {
        kill(warned[count++] = child, SIGTERM);
      }
    };
    for (int round = 0; round < 2 * kRoundsOfGrace && reap_children(); ++round) {
      if (waitpid(program_, nullptr, WNOHANG) == 0) end(program_, round);
      for_each_child([&](pid_t child) { end(child, round); });
      poll(nullptr, 0, kMillisecondsPerRound);
    }
    _exit(0);
  }

  template <class Visit>
  static void for_each_child(Visit visit) {
    std::array<char, 8192> text{};
    const int file = open("/proc/thread-self/children", O_RDONLY);
    const char* const end =
        text.data() + std::max<ssize_t>(read(file, text.data(), text.size()), 0);
    close(file);
    // A space follows each number, unless the buffer has cut it short.
    for (const char* at = text.data(); at < end; ++at) {
      pid_t child = 0;
      at = std::from_chars(at, end, child).ptr;
      if (at < end && child > 0) visit(child);
    }
  }

  const ChildProcess::Setup& setup_;
  std::vector<char*> arguments_, environment_;
  pid_t parent_ = getpid(), program_ = 0;
  sigset_t program_mask_{};
};

}  // namespace

bool ProcessExit::was_killed() const { return signal == SIGKILL; }

std::string ProcessExit::signal_name() const { return strsignal(signal); }

ChildProcess::ChildProcess(const Setup& setup) {
  const auto failure = [&](int error) {
    return InputError({setup.arguments[0]},
                      fmt::format("cannot start it: {}", std::strerror(error)));
  };
  Supervisor supervisor(setup);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw failure(errno);
  supervisor_ = fork();
  if (supervisor_ == 0) supervisor.run(ends[1]);
  int error = errno;
  close(ends[1]);
  reports_ = ends[0];
  if (supervisor_ > 0) error = receive_report<int>(reports_).value_or(ECHILD);
  if (error == 0) return;
  stop_supervisor();
  throw failure(error);
}

ChildProcess::~ChildProcess() { stop_supervisor(); }

void ChildProcess::stop_supervisor() {
  if (supervisor_ > 0) {
    // Background processes are left running if the program has ended by itself.
    kill(supervisor_, exit_ ? SIGKILL : kEndSignal);
    TEMP_FAILURE_RETRY(waitpid(supervisor_, nullptr, 0));
  }
  close(reports_);
}

bool ChildProcess::has_ended() {
  pollfd report{reports_, POLLIN, 0};
  if (!exit_ && poll(&report, 1, 0) > 0) wait();
  return exit_.has_value();
}

ProcessExit ChildProcess::wait() {
  // If the supervisor was killed, so was the program.
  if (!exit_)
    exit_ = receive_report<ProcessExit>(reports_).value_or(ProcessExit{.signal = SIGKILL});
  return *exit_;
}

}  // namespace hgemmsim
