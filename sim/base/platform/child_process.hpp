#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/platform/descriptor.hpp"

namespace hgemmsim {

/// How a program ended.
struct ProcessExit {
  int code = 0;            ///< The exit status, if no signal ended the program.
  int signal = 0;          ///< The signal that ended it, or 0.
  double cpu_seconds = 0;  ///< User and system time, with that of the children it waited for.

  bool succeeded() const { return code == 0 && signal == 0; }
  /// Whether the signal was SIGKILL, which is also what the out-of-memory killer sends.
  bool was_killed() const;
  /// "Segmentation fault"
  std::string signal_name() const;
};

/// A running program that cannot outlive this process. Every program that the simulator starts
/// goes through this class.
///
/// A small supervisor process stands between the two. When this process dies, by any signal, the
/// supervisor sends SIGTERM to the program and to each process that the program leaves behind, and
/// SIGKILL to those that are still there a second later.
class ChildProcess {
 public:
  struct Setup {
    std::filesystem::path program;
    std::vector<std::string> arguments;  ///< argv, which starts with the program's name.
    /// NAME=VALUE entries. By default the program inherits this process's environment.
    std::optional<std::vector<std::string>> environment = {};
    /// Files for standard input, output and error. An empty path keeps this process's stream.
    std::filesystem::path input = {}, output = {}, errors = {};
    const Descriptor* open_output = nullptr;  ///< An open file to use instead of `output`.
  };

  /// Throws InputError if the program cannot be started. The calling thread must outlive the
  /// object.
  explicit ChildProcess(const Setup& setup);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  /// Ends the program and its descendants, unless the program has ended by itself.
  ~ChildProcess();

  /// Does not block.
  bool has_ended();
  ProcessExit wait();

 private:
  void stop_supervisor();

  int supervisor_ = 0;  ///< Its process ID.
  int reports_ = -1;    ///< A pipe that carries the errno of the start, and later the ProcessExit.
  std::optional<ProcessExit> exit_;
};

}  // namespace hgemmsim
