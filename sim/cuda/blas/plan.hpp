#pragma once

#include <functional>
#include <vector>

#include "sim/cuda/blas/device.hpp"

// The rule that picks a kernel for a problem.
namespace hgemmsim::blas {

/// One way to compute a problem. Only a wgmma kernel has a cluster.
struct Plan {
  int kernel = 0;  ///< An index into kVariants.
  int cluster_m = 1, cluster_n = 1, splits = 1;

  const Variant& variant() const { return kVariants.at(kernel); }
  int cluster_blocks() const { return cluster_m * cluster_n * splits; }
  bool operator==(const Plan&) const = default;
};

/// The part of a GPU that a call may use.
struct Machine {
  DeviceFacts facts;
  std::function<int(int blocks)> resident_clusters;
  /// Device::has_room_for. It is slow at first, so it is asked only about plans that are wanted.
  std::function<bool(const Variant&)> has_room_for;
};

/// The device, with at most `sm_limit` SMs unless that is 0.
Machine machine_of(Device& device, int sm_limit);

/// The blocks that share a tile: two for the larger tcgen05 kernels.
inline int blocks_per_tile(const Variant& variant) {
  return variant.family == Family::tcgen05 ? variant.tile_m / kTcgen05Rows : 1;
}

Schedule schedule_of(const Problem& problem, const Plan& plan);

/// Whether the plan computes this problem correctly on this machine.
bool is_feasible(const Plan& plan, const Problem& problem, Batches batches, const Machine& machine);

/// Up to `wanted` feasible plans that an SM has room for, from the most suitable family of kernels,
/// the quickest first. Never empty.
std::vector<Plan> rank_plans(const Problem& problem, Batches batches, const Machine& machine,
                             int wanted);

}  // namespace hgemmsim::blas
