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

  /// The launch must load no address from memory, so that it can reach only variables and the
  /// allocations that its arguments point into. `resident_blocks` is as for run_untimed().
  void add(std::shared_ptr<const Program> program, const Launch& launch, int resident_blocks);

  /// Executes the launches in order, without timing. One whose memory has since been overwritten or
  /// freed cannot be executed, and its allocations are marked as lost. Throws KernelFault.
  void execute_all();

 private:
  struct Entry {
    std::shared_ptr<const Program> program;
    Launch launch;
    int resident_blocks;
    std::vector<std::pair<Address, std::uint64_t>> versions;  ///< Of the allocations in its reach.
  };

  void execute(const Entry& entry);

  const GpuConfig& gpu_;
  AddressSpace& memory_;
  std::vector<Entry> entries_;
};

}  // namespace hgemmsim::cuda
