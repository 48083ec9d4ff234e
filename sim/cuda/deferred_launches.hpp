#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/cuda/address_space.hpp"
#include "sim/isa/launch.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::cuda {

/// The launches whose values `exec --timing-only` has not computed. A later kernel may take its
/// addresses or branches from their results, so they are kept, to be executed before such a kernel.
class DeferredLaunches {
 public:
  DeferredLaunches(const GpuConfig& gpu, AddressSpace& memory) : gpu_(gpu), memory_(memory) {}

  /// The launch must load no address from global memory, so that it can reach only its module's
  /// variables and what its arguments and constants point into. `resident_blocks` is as for
  /// run_untimed().
  void add(std::shared_ptr<const Program> program, const Launch& launch, int resident_blocks);

  /// Notes a launch that will never be executed, by marking its allocations as lost.
  void abandon(const Program& program, const Launch& launch);

  /// Executes, in order and without timing, the launches whose results this launch may use. One
  /// whose memory has since been overwritten or freed cannot be executed, and its allocations are
  /// marked as lost. Throws KernelFault.
  void execute_for(const Program& program, const Launch& launch);

  /// The allocations that a launch can reach without loading a pointer from global memory.
  std::vector<Allocation*> named_by(const Program& program, const Launch& launch);

 private:
  struct Entry {
    std::shared_ptr<const Program> program;
    Launch launch;
    int resident_blocks;
    std::vector<std::pair<Address, std::uint64_t>> versions;  ///< Of the allocations in its reach.
  };

  /// Executes the launches that use this allocation, and the earlier ones that they depend on.
  void execute_users(Address allocation);
  void execute(const Entry& entry);

  const GpuConfig& gpu_;
  AddressSpace& memory_;
  std::vector<Entry> entries_;
};

}  // namespace hgemmsim::cuda
