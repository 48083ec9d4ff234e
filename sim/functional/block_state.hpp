#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/functional/checks/shared_memory_checks.hpp"
#include "sim/functional/checks/tensor_memory_checks.hpp"
#include "sim/functional/constant_memory.hpp"
#include "sim/functional/global_memory.hpp"
#include "sim/functional/lane_kernels.hpp"
#include "sim/functional/launch_effects.hpp"
#include "sim/functional/tensor_memory.hpp"
#include "sim/functional/warp_rules.hpp"
#include "sim/isa/cluster.hpp"

namespace hgemmsim::functional {

/// The functional state that all the blocks of a launch share.
struct LaunchState {
  const Program& program;
  Launch launch;
  const GpuConfig& gpu;
  const LaneKernels& kernels;
  ConstantMemory constants;
  GlobalMemory global;
  LaunchEffects* effects = nullptr;
  std::vector<std::string> printed;  ///< Each SM's printf output since the last publish().
  std::vector<HazardLog> hazards;    ///< Indexed by SM.
  /// Whether each warp runs alone, so that no rule that concerns several warps can be checked.
  bool independent_warps = false;
  bool lacks_global_data = false;    ///< See Values::without_data.
  bool has_allocator_state = false;  ///< Whether the program is SASS that allocates tensor memory.
};

/// The functional state that the blocks of one cluster share.
struct ClusterState {
  /// The shared memory of all its blocks, by rank. Each block's part starts at
  /// Program::shared_base.
  std::vector<std::byte> shared;
  std::vector<SharedMemoryChecks> checks;     ///< For each block, if the hazard checks are on.
  std::vector<WarpHistory> warps;             ///< Every warp of the cluster, ordered by block rank.
  std::vector<TensorMemory> tensor_memories;  ///< By rank; empty unless their values are computed.
  TensorMemoryChecks tensor_checks;
  /// By rank; see kAllocatorStateAddress.
  std::array<std::array<std::byte, kAllocatorStateBytes>, kMaxClusterBlocks> allocator_states{};
  U32 exited_blocks = 0;  ///< A bit for the rank of each block that has left its SM.
};

/// For each mbarrier's address, the lanes that have arrived there an odd number of times.
using ArrivalParities = std::map<U32, LaneMask>;

/// The functional state of one block (CTA), which its warps share.
struct BlockState {
  LaunchState* launch = nullptr;
  Dim3 index;
  U64 linear_index = 0;
  int sm = 0;
  int rank = 0;           ///< The block's rank in its cluster.
  U64 work_requests = 0;  ///< Its clusterlaunchcontrol.try_cancel instructions so far.
  std::shared_ptr<ClusterState> cluster;
  std::size_t shared_bytes = 0;      ///< The size of one block's shared memory.
  std::vector<std::byte> local;      ///< Program::local_bytes for each lane of each warp.
  ArrivalParities arrival_parities;  ///< Replaces the mbarriers' state for an IndependentWarp.

  std::span<std::byte> shared_of(int block_rank) const {
    return {cluster->shared.data() + block_rank * shared_bytes, shared_bytes};
  }
};

}  // namespace hgemmsim::functional
