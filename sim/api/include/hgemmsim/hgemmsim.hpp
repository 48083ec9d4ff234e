#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

// The library's whole interface. docs/library.md has an example.
#pragma GCC visibility push(default)
namespace hgemmsim {  // NOLINT(modernize-concat-nested-namespaces): C++17 must take it.
inline namespace v1 {

/// One launch to simulate. Each member corresponds to an option of `hgemmsim run`.
struct Request {
  std::string input;                  ///< A built-in kernel, a workload file or a trace.
  std::string gpu = "h100";           ///< A built-in GPU or a YAML description.
  std::vector<std::string> settings;  ///< Changes to the GPU, such as "l2.size=20MiB".
  std::vector<std::string> params;    ///< Changes to the workload, such as "M=1024".
  std::vector<std::string> flags;     ///< For nvcc, such as "-DSTAGES=4".
  std::vector<std::string> buffers;   ///< The names of the buffers to return.
  std::string isa = "auto";           ///< Or "sass", or "ptx".
  bool timing_only = false;
  bool fast = false;  ///< Estimate a large launch from samples. Implies `timing_only`.
  bool warm = false;
  int threads = 0;  ///< 0: all cores. No result depends on it.
};

/// Bytes that the caller owns. They are only read, and only during the call.
struct ArrayView {
  const void* data = nullptr;
  std::size_t bytes = 0;
};

/// Inputs held in memory. Each member that is not empty replaces a file or a generated buffer.
struct MemoryInputs {
  /// The text of a workload file. Request::input then only names the workload, and may be empty.
  std::string workload;
  /// Replaces the workload's `source`. It ends in .cu, .ptx, .sass or .cubin; no file is read.
  std::string source_name;
  std::string source;  ///< The text, or a cubin's bytes.
  /// Initial contents by buffer name: row-major, with the buffer's element type and size.
  std::map<std::string, ArrayView> buffers;
};

/// What the launch did. Members are named as in the JSON report.
struct Simulation {
  std::int64_t cycles = 0;
  double time_us = 0;
  double back_to_back_us = 0;
  std::optional<bool> check_passed;  ///< None if there was no product to check.
  std::map<std::string, std::uint64_t> counters;
  std::map<std::string, double> warp_stalls;
  std::map<std::string, std::vector<std::byte>> buffers;  ///< Their contents after the launch.
  std::string json;                                       ///< The whole report, as JSON.
  std::string text;  ///< The report as `hgemmsim run` prints it.

  /// "correct", "wrong" or "inconclusive"; empty if there was no product to check. An inconclusive
  /// check found no wrong element, so `check_passed` is true, but it could have missed one.
  std::string check_verdict() const;
  /// Why the check is inconclusive; empty if it is not.
  std::string check_reason() const;
};

/// The request, or a file that it names, cannot be used. what() names the place and the cause.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The simulated kernel faulted or hung. what() names the source line and the thread.
class KernelFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws BadInput or KernelFailed. Several threads may call it at once.
Simulation simulate(const Request& request);
/// The same, with inputs from memory. It has its own name so that `simulate` is not overloaded, and
/// can still be passed to std::async.
Simulation simulate_with(const Request& request, const MemoryInputs& inputs);

/// The names of the built-in kernels, from the slowest to the fastest, and of the built-in GPUs.
std::vector<std::string> kernels();
std::vector<std::string> gpus();

/// Such as "0.1.0".
std::string release();

}  // namespace v1
}  // namespace hgemmsim
#pragma GCC visibility pop
