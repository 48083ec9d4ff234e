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

/// Runs the program's kernel launches in a Session. Each is timed as if it ran alone, on the caches
/// that the previous launch left. A repeat of an earlier launch reuses that launch's time, if the
/// time is certain to be the same.
class Launcher {
 public:
  Launcher(const ExecOptions& options, Journal& journal, AddressSpace& memory,
           DeferredLaunches& deferred, int gpu)
      : options_(options),
        journal_(journal),
        memory_(memory),
        deferred_(deferred),
        gpu_(gpu),
        session_(options.gpu, options.settings) {}

  int gpu() const { return gpu_; }

  /// Runs one launch, and appends its printf output to `printed`. Throws KernelFault, and Failure
  /// if the kernel cannot run. `adapter` applies if the launch is simulated.
  Task run(Function& function, const Launch& launch, std::string& printed,
           const ExecutorAdapter& adapter = {});
  /// Keeps later launches like the running one from reusing a time: the host affects its course.
  void note_host_wait() { running_->waits_for_host = true; }
  /// Empties the caches, as a pass over more memory than L2 holds would.
  void flush_caches();
  /// The program's cudaLimitStackSize, for kernels that recurse. 0 if it has set none.
  void set_stack_limit(std::uint32_t bytes) { stack_limit_ = bytes; }

 private:
  /// The outcome of a timed launch.
  struct Timing {
    LaunchRecord record;
    Task task;
    std::optional<std::size_t> contents;  ///< The digest of memory before the launch.
    std::optional<std::uint64_t> paths;
    PageLog pages;  ///< Its accesses to managed memory.
  };
  /// What is known of a kernel with given constants.
  struct Kernel {
    bool is_data_dependent = false;  ///< Some address or branch may depend on global memory.
    /// Under --timing-only: a copy of the code and the constants, for DeferredLaunches.
    std::shared_ptr<const Program> deferred;
    /// With --fast as well: the code to time, if that differs. See with_typical_values().
    std::optional<Program> typical;
  };
  /// The history of the launches that share a kernel, shape, arguments and constants.
  struct History {
    const Kernel& kernel;
    std::vector<RemoteRange> remote_ranges;
    std::uint32_t peers = 0;  ///< A bit for each GPU whose memory is among those ranges.
    std::vector<Address> touched;
    std::uint64_t max_digest_bytes = 0;  ///< Beyond this, hashing costs more than simulating.
    /// The kernel reads the clock, or may exceed the instruction limit of an untimed launch.
    bool needs_timing = false;
    bool paths_differ = false, waits_for_host = false;
    /// Under --timing-only: the launch has not proved to need the contents of global memory.
    bool skips_values = kernel.deferred != nullptr;
    bool is_too_large = false;  ///< Under --fast, for its values ever to be computed.
    /// The digest of memory that a launch left unchanged, and that launch's printf output.
    std::optional<std::size_t> fixed_point;
    std::string printed;
    /// Keyed by the preceding launch, which decides what the caches hold.
    std::map<const History*, Timing> timings;
  };
  /// The launch that run() is handling. `contents` and `paths` are digests, as in Timing.
  struct CurrentLaunch {
    const Program& program;
    const Launch& launch;
    History& history;
    LaunchRecord& record;
    bool is_chosen;
    std::optional<std::size_t> contents;
    std::optional<std::uint64_t> paths;
    PowerDemand power;  ///< Set once the launch has been timed.
    PageLog pages;
  };

  /// The allocations that this GPU can reach. The executor searches in order, so those that the
  /// arguments point into come first.
  std::vector<Allocation*> allocations_for(const Launch& launch);
  /// Fills in the memory of other GPUs, and the managed memory that stays elsewhere, that a launch
  /// may access.
  void find_remote_memory(const Program& program, const Launch& launch, History& history);
  History& history_of(const Function& function, const Program& program, const Launch& launch);
  /// A hash of the memory that these launches access; none if it is too large to be worth hashing.
  std::optional<std::size_t> digest(const History& history);
  /// Computes the launch's values without timing it. Returns false if the time of `earlier` may not
  /// apply.
  bool reuse(CurrentLaunch& current, const Timing& earlier);
  bool takes_same_paths(CurrentLaunch& current, const Timing& earlier);
  Timing simulate(CurrentLaunch& current);
  /// Times the launch without its values. None if its addresses or branches turn out to need them.
  std::optional<Statistics> time_without_values(CurrentLaunch& current,
                                                const std::vector<Allocation*>& allocations);
  /// Times the launch in the session, and passes its report on if the filter chooses it.
  Statistics time_and_report(CurrentLaunch& current, const Program& program,
                             const std::vector<Allocation*>& allocations);
  /// Warns, once for each kernel, if the launch depends on values that --timing-only has lost.
  void warn_of_lost_results(const CurrentLaunch& current);
  /// Warns of the last execution's hazards, once for each kernel, kind and instruction.
  void warn_of_hazards(const CurrentLaunch& current);
  /// Computes the launch's values without timing it. `drive` runs the executor to its end.
  void execute(CurrentLaunch& current, const std::vector<Allocation*>& allocations,
               const std::function<void(TraceSource&)>& drive);
  /// Updates the launch's history from the effects of the execution that has just ended.
  void record_effects(CurrentLaunch& current, const std::vector<Allocation*>& allocations);

  const ExecOptions& options_;
  Journal& journal_;
  AddressSpace& memory_;
  DeferredLaunches& deferred_;
  int gpu_;
  Session session_;
  std::map<std::string, Kernel> kernels_;
  std::map<std::string, History> histories_;
  const History* previous_ = nullptr;
  History* running_ = nullptr;
  ExecutorAdapter adapter_;
  LaunchEffects effects_;
  std::uint32_t stack_limit_ = 0;
};

}  // namespace hgemmsim::cuda
