#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/driver/request.hpp"

namespace hgemmsim {

/// An input as a user names it.
struct InputChoice {
  std::string name;                 ///< A built-in kernel, a workload file or a trace file.
  std::vector<std::string> params;  ///< NAME=VALUE; a later one wins.
  std::vector<std::string> flags;   ///< For nvcc.
  InMemoryInputs in_memory;
  Location flags_origin{"--flag"};  ///< What an error message calls `flags`.
};

/// The simulator's one entry point: a simulated GPU that takes a request and returns a report. The
/// command line, the library, sweeps, validation and `exec` all go through it.
///
/// A workload or a trace always starts on a cold GPU. A live launch finds the caches as the
/// session's previous live launch left them. One thread uses a session at a time, and different
/// sessions are independent.
class Session {
 public:
  /// `settings` are the KEY=VALUE changes that `gpu` already includes. Reports list them.
  explicit Session(GpuConfig gpu, std::vector<std::string> settings = {});
  /// Loads a built-in GPU or a description file, and applies `settings`. Throws InputError.
  static Session open(const std::string& gpu, const std::vector<std::string>& settings = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  const GpuConfig& gpu() const { return gpu_; }

  /// Resolves a name to a workload or a trace. It compiles and runs nothing. Throws InputError.
  RunInput load(const InputChoice& choice) const;

  /// Simulates one launch. `wrap` is applied to the launch that is reported, not to a warm-up.
  /// Throws InputError if the input cannot run, and KernelFault if the kernel faults or hangs.
  RunResult run(const RunRequest& request, const SourceWrapper& wrap = {});

  /// The next live launch starts on a cold GPU.
  void flush_caches() { live_device_ = nullptr; }

 private:
  RunResult record(const RunRequest& request, const SourceWrapper& wrap) const;
  RunResult simulate(const Workload& workload, const RunOptions& options,
                     const SourceWrapper& wrap) const;
  RunResult simulate(const TraceInput& trace, const RunOptions& options,
                     const SourceWrapper& wrap) const;
  RunResult simulate(const LiveLaunch& live, const RunOptions& options, const SourceWrapper& wrap);

  GpuConfig gpu_;
  std::vector<std::string> settings_;
  std::unique_ptr<Device> live_device_;
};

}  // namespace hgemmsim
