#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "sim/cuda/deferred_launches.hpp"
#include "sim/cuda/journal.hpp"
#include "sim/cuda/module.hpp"
#include "sim/driver/session.hpp"

namespace hgemmsim::cuda {

/// Blocks of the launch that the GPU holds at once; 0 if a block or a cluster does not fit.
std::uint64_t resident_blocks(const GpuConfig& gpu, const Program& program, const Launch& launch);

/// Executes kernels on the program's memory, and times each as if it ran alone on the caches that
/// the one before left. A launch that repeats an earlier one takes its time from it if that is sure
/// to be the same.
class Launcher {
 public:
  Launcher(const ExecOptions& options, Journal& journal, AddressSpace& memory)
      : options_(options),
        journal_(journal),
        memory_(memory),
        session_(options.gpu, options.settings) {}

  /// Adds what the kernel prints to `printed`. Throws KernelFault, and Failure if the kernel
  /// cannot run.
  Task run(Function& function, const Launch& launch, std::string& printed);
  /// As after a pass over more memory than L2 holds.
  void flush_caches();
  /// The program's cudaLimitStackSize, for kernels that recurse. 0 if it has set none.
  void set_stack_limit(std::uint32_t bytes) { stack_limit_ = bytes; }

 private:
  /// The outcome of a timed launch.
  struct Timing {
    LaunchRecord record;
    Task task;
    std::optional<std::size_t> contents;  ///< That it began with.
    std::optional<std::uint64_t> paths;
  };
  /// What is known of launches with one kernel, shape, arguments and constants.
  struct History {
    std::vector<Address> touched;
    std::uint64_t worth_bytes = 0;  ///< Hashing or copying more would take longer than simulating.
    /// It reads the clock, or may run for longer than an untimed launch is allowed to.
    bool needs_timing = false;
    bool follows_data = false, paths_differ = false;
    /// Under --timing-only, if the launch's values can be skipped: its code and constants.
    std::shared_ptr<const Program> deferred_program;
    /// Contents that a launch left as it found them, and what it printed.
    std::optional<std::size_t> fixed_point;
    std::string printed;
    /// By the launch before, which decides what the caches hold.
    std::map<const History*, Timing> timings;
  };
  struct Request {
    const Program& program;
    const Launch& launch;
    History& history;
    LaunchRecord& record;
    bool is_chosen;
    std::optional<std::size_t> contents;
    std::optional<std::uint64_t> paths;
  };

  History& history_of(const Function& function, const Program& program, const Launch& launch);
  /// A hash of the memory that such launches touch; none if that is not worth making.
  std::optional<std::size_t> digest(const History& history);
  /// Gives the launch its values without timing it, if `earlier` has its time.
  bool reuse(Request& request, const Timing& earlier);
  bool takes_same_paths(Request& request, const Timing& earlier);
  Timing simulate(Request& request);
  /// Times the launch in the session, and passes its report on if the filter chooses it.
  Statistics time_and_report(const Request& request, const std::vector<Allocation*>& allocations);
  /// Warns, once for each kernel, if the launch depends on values that --timing-only has lost.
  void warn_of_lost_results(const Request& request);
  /// Warns of the last execution's hazards, once for each kernel, kind and instruction.
  void warn_of_hazards(const Request& request);
  /// Computes the launch's values without timing it. `drive` runs the executor to its end.
  void execute(Request& request, const std::vector<Allocation*>& allocations,
               const std::function<void(TraceSource&)>& drive);
  /// Updates the launch's history from the effects of the execution that has just ended.
  void record_effects(Request& request, const std::vector<Allocation*>& allocations);

  const ExecOptions& options_;
  Journal& journal_;
  AddressSpace& memory_;
  Session session_;
  DeferredLaunches deferred_{options_.gpu, memory_};
  std::map<std::string, History> histories_;
  const History* previous_ = nullptr;
  LaunchEffects effects_;
  std::uint32_t stack_limit_ = 0;
};

}  // namespace hgemmsim::cuda
