#pragma once

#include <list>
#include <set>
#include <string>

#include "sim/cuda/launcher.hpp"
#include "sim/cuda/polling_kernel.hpp"
#include "sim/cuda/work.hpp"

namespace hgemmsim::cuda {

/// The kind of memory at one end of a copy. Managed memory counts as device memory.
enum class Residence : std::uint8_t { pageable, pinned, device };
Residence residence_of(Address address, AddressSpace& memory);

/// The GPUs' command processor: executes a stream's work at once, and returns a Task that says how
/// long the work would take on the GPU.
class CommandProcessor {
 public:
  CommandProcessor(const ExecOptions& options, Journal& journal, Client& client,
                   AddressSpace& memory)
      : options_(options), gpu_(options.gpu), journal_(journal), client_(client), memory_(memory) {}

  /// Executes one piece of work of a stream on this GPU. After a kernel has faulted, it does
  /// nothing.
  Task perform(const Work& work, int gpu);
  /// As perform(), for a kernel that may have to wait for the host. It starts at the first
  /// resume().
  std::unique_ptr<PollingKernel> prepare(const KernelWork& work, int gpu);
  /// Stops the GPU with an error that no call is left to return, as a fault would.
  void fail(Error error, const std::string& message);
  /// The error of the first kernel that faulted.
  Error fault() const { return fault_; }
  /// Sends the kernels' printf output to the program.
  void flush_prints() { client_.print(std::exchange(printed_, {})); }
  void reset();
  void set_stack_limit(std::uint32_t bytes) { stack_limit_ = bytes; }

 private:
  static Task task_for(std::monostate /*nothing*/) { return {}; }
  Task task_for(const KernelWork& work);
  Task task_for(const CopyWork& work);
  Task task_for(const FillWork& work);
  Task task_for(const PrefetchWork& work);
  Task task_for(const HostWork& work);
  Task task_for(const AllocateWork& work);
  Task task_for(const FreeWork& work);
  Task task_for(const ValueWork& work);

  /// A launcher for this GPU that holds no suspended kernel.
  Launcher& idle_launcher(int gpu);
  /// The GPU that holds this address of device memory. Managed memory counts as the stream's GPU's.
  int gpu_of(Address address);
  Task transfer(const CopyWork& work);
  Task launch(Launcher& launcher, const KernelWork& work, const ExecutorAdapter& adapter);

  void warn_of_unwritten_source(Address unwritten);
  /// The Task of a copy or fill within device memory. `traffic` is the bytes read plus those
  /// written.
  Task within_device(std::string name, int gpu, std::uint64_t bytes, std::uint64_t traffic);

  const ExecOptions& options_;
  const GpuConfig& gpu_;
  Journal& journal_;
  Client& client_;
  AddressSpace& memory_;
  DeferredLaunches deferred_{gpu_, memory_};
  /// One for each GPU in use, and more to run the kernels of other streams while one is suspended.
  /// Each has caches of its own.
  std::list<Launcher> launchers_;
  int stream_gpu_ = 0;  ///< Of the work that is being executed.
  std::set<const Launcher*> busy_launchers_;
  std::uint32_t stack_limit_ = 0;
  Error fault_ = Error::none;
  std::string printed_;
};

}  // namespace hgemmsim::cuda
