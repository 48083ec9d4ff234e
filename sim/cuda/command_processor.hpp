#pragma once

#include <string>

#include "sim/cuda/launcher.hpp"
#include "sim/cuda/work.hpp"

namespace hgemmsim::cuda {

/// The kind of memory at one end of a copy. Managed memory counts as device memory.
enum class Residence : std::uint8_t { pageable, pinned, device };
Residence residence_of(Address address, AddressSpace& memory);

/// The GPU's command processor: executes a stream's work at once, and returns a Task that says how
/// long the work would take on the GPU.
class CommandProcessor {
 public:
  CommandProcessor(const ExecOptions& options, Journal& journal, Client& client,
                   AddressSpace& memory)
      : gpu_(options.gpu),
        journal_(journal),
        client_(client),
        memory_(memory),
        launcher_(options, journal, memory) {}

  /// Executes one piece of work. After a kernel has faulted, it does nothing.
  Task perform(const Work& work);
  /// The error of the first kernel that faulted.
  Error fault() const { return fault_; }
  /// Sends the kernels' printf output to the program.
  void flush_prints() { client_.print(std::exchange(printed_, {})); }
  void reset();
  void set_stack_limit(std::uint32_t bytes) { launcher_.set_stack_limit(bytes); }

 private:
  static Task task_for(std::monostate /*nothing*/) { return {}; }
  Task task_for(const KernelWork& work);
  Task task_for(const CopyWork& work);
  Task task_for(const FillWork& work);
  Task task_for(const PrefetchWork& work) const;
  Task task_for(const HostWork& work);
  Task task_for(const AllocateWork& work);
  Task task_for(const FreeWork& work);

  void warn_of_unwritten_source(Address unwritten);
  Task over_link(std::string name, bool to_device, bool pinned, std::uint64_t bytes) const;
  /// The Task of a copy or fill within device memory. `traffic` is the bytes read plus those
  /// written.
  Task within_device(std::string name, std::uint64_t bytes, std::uint64_t traffic);

  const GpuConfig& gpu_;
  Journal& journal_;
  Client& client_;
  AddressSpace& memory_;
  Launcher launcher_;
  Error fault_ = Error::none;
  std::string printed_;
};

}  // namespace hgemmsim::cuda
