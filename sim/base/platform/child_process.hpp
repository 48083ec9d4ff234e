#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hgemmsim {

/// A running program that cannot outlive this process. A small supervisor process stands between
/// the two. When this process dies, by any signal, the supervisor sends SIGTERM to the program and
/// to each process that it leaves behind, and SIGKILL to those that are still there a second later.
class ChildProcess {
 public:
  struct Setup {
    std::filesystem::path program;
    std::vector<std::string> arguments;  ///< From the program's own name on.
    /// NAME=VALUE entries. None: this process's environment.
    std::optional<std::vector<std::string>> environment = {};
    /// Files for standard input, output and error. An empty path keeps this process's stream.
    std::filesystem::path input = {}, output = {}, errors = {};
  };

  /// Throws InputError if the program cannot be started. The calling thread must outlive the
  /// object.
  explicit ChildProcess(const Setup& setup);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  /// Ends the program and its descendants, unless the program has ended by itself.
  ~ChildProcess();

  bool has_ended();
  /// Waits for the program, and returns its status in the form of waitpid().
  int wait();

 private:
  void stop_supervisor();

  pid_t supervisor_ = 0;
  int reports_ = -1;  ///< A pipe that carries the errno of the start, and later the status.
  std::optional<int> status_;
};

}  // namespace hgemmsim
