#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/cuda/abi.hpp"
#include "sim/driver/request.hpp"
#include "sim/streams/timeline.hpp"

namespace hgemmsim::cuda {

/// Which launches are reported and captured. Launches are numbered from 1.
struct LaunchFilter {
  std::vector<std::string> names;  ///< Substrings of a kernel's name. Empty: any.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> numbers;  ///< Inclusive. None: any.

  /// Adds "3", "5-8" or a list of such. Throws InputError.
  void add_numbers(std::string_view list);
  bool passes(std::uint64_t number, const std::string& mangled_name) const;
};

/// How a launch got its time.
enum class Effort : std::uint8_t {
  timed,     ///< By a simulation of its own.
  executed,  ///< From an earlier launch; only its values were computed.
  repeated,  ///< From an earlier launch, and not executed: no value needed computing.
  faulted,
  captured,  ///< It has none, since it was only saved as a workload.
};

struct LaunchRecord {
  std::uint64_t number = 0;
  std::string kernel;  ///< Mangled.
  Dim3 grid, block;
  Effort effort = Effort::timed;
  std::uint64_t timed_as = 0;  ///< The number of the launch that was simulated for it.
  Cycle cycles = 0;
  double time_us = 0;
  bool is_estimate = false;         ///< The time was estimated from a sample, under --fast.
  bool has_typical_values = false;  ///< Its branches took typical values in place of its data.
};

/// One process of the program.
struct ProcessRecord {
  double host_us = 0;
  std::vector<Timeline::Entry> tasks;
  int program = 0;  ///< Among those that share the GPUs.
};

/// The record of a whole program's run.
struct Journal {
  std::deque<LaunchRecord> launches;  ///< A suspended launch holds on to its record.
  std::vector<ProcessRecord> processes;
  int gpus = 1;
  bool is_shared = false;  ///< The processes ran at once, on one clock.
  std::size_t chosen_launches = 0;
  std::size_t launches_without_values = 0;  ///< Under --timing-only.
  std::set<std::string> shown_warnings;     ///< The warnings that have been shown.
  bool faulted = false;                     ///< A kernel faulted.
  bool refused = false;                     ///< A call or a kernel was not supported.
  int exit_status = 0;                      ///< 128 plus the signal, if one ended it.
};

/// What the program's own clocks read.
enum class HostClock : std::uint8_t { real, simulated };

constexpr int kMaxGpus = 16;

struct ExecOptions {
  GpuConfig gpu;
  std::vector<std::string> settings;  ///< The KEY=VALUE changes that `gpu` includes.
  RunOptions run;                     ///< For every launch.
  int gpus = 1;
  double sm_share = 1;  ///< Under a cap: the share of the GPU's SMs that `gpu` has.
  bool time_every_launch = false;
  bool cold_caches = false;  ///< Empty the caches before each launch, as a profiler does.
  std::optional<HostClock> host_clock;  ///< None: real, with a warning if they time a kernel.
  /// If not empty, the program has no input, and its standard output goes to this file.
  std::filesystem::path program_output;
  LaunchFilter filter;
  std::filesystem::path capture_folder;  ///< Empty: capture nothing.
  bool capture_only = false;             ///< No kernel runs.
  bool make_pages = false;               ///< Profile each reported launch, as a web page.

  /// Called before each launch, with the number of launches that have ended.
  std::function<void(std::uint64_t launches)> on_launch;
  /// Returns the listener for a launch that is about to be timed. It is destroyed afterwards.
  std::function<ProgressListener(const std::string& launch_name)> progress_for;
  /// Receives the report of each timed launch that passes the filter, and its page if one was made.
  std::function<void(const Report& report, const std::string& page)> on_report;
};

/// "0003-scale" for launch 3 of `void scale<4>(float*)`: the stem of its files.
std::string launch_name(std::uint64_t number, const std::string& mangled_name);
/// The kernel's demangled name without parameters, such as "scale<4>", shortened if it is long.
std::string short_kernel_name(const std::string& mangled_name);

/// The program's total time, and a table of its kernels and copies.
std::string text_summary(const Journal& journal, const GpuConfig& gpu);
/// The document that docs/programs.md describes.
std::string json_summary(const Journal& journal, const GpuConfig& gpu);
/// Chrome's trace format, which Perfetto opens: a track for each stream.
std::string stream_trace(const Journal& journal);

}  // namespace hgemmsim::cuda
