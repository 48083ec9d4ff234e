#pragma once

#include <string>

#include "sim/cuda/launcher.hpp"
#include "sim/cuda/work.hpp"

namespace hgemmsim::cuda {

/// Where one end of a copy lies. Managed memory counts as the device's.
enum class Place : std::uint8_t { pageable, pinned, device };
Place place_of(Address address, AddressSpace& memory);

/// Carries out work at once, and tells what it would take on the GPU.
class CommandProcessor {
 public:
  CommandProcessor(const ExecOptions& options, Journal& journal, Client& client,
                   AddressSpace& memory)
      : gpu_(options.gpu),
        journal_(journal),
        client_(client),
        memory_(memory),
        launcher_(options, journal, memory) {}

  /// Does nothing once a kernel has faulted.
  Task perform(const Work& work);
  /// The error of the first kernel that faulted.
  Error fault() const { return fault_; }
  /// Hands the program what its kernels have printed.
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
  /// `traffic` counts what is read and what is written.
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
