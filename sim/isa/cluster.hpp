#pragma once

#include <array>
#include <cstdint>

#include "sim/isa/program.hpp"

// Thread block clusters: the position of a block in its cluster, and how a shared address names a
// block.
namespace hgemmsim {

constexpr int kMaxClusterBlocks = 16;

struct ClusterPlace {
  std::uint64_t cluster = 0;  ///< The cluster's linear index in the grid, x fastest.
  int rank = 0;

  bool operator==(const ClusterPlace&) const = default;
};

/// The grid's extent in clusters.
Dim3 cluster_grid(const Launch& launch);
ClusterPlace place_of_block(const Launch& launch, std::uint64_t block);
std::uint64_t block_at_place(const Launch& launch, ClusterPlace place);

/// Throws InputError unless whole clusters of at most kMaxClusterBlocks fill the grid.
void check_cluster(const Launch& launch);

/// The launch as the block dispatcher sees it: a row of Launch::started_clusters, if that is set.
Launch started_launch(const Launch& launch);

/// The answer to clusterlaunchcontrol.try_cancel: the x of the cancelled cluster's first block, its
/// y and z in one word, and whether there was such a cluster.
using WorkResponse = std::array<std::uint32_t, 4>;
/// The response to a started cluster's request with this number, counted from 1. Clusters take over
/// in turn, as they do on a GPU when all take equally long.
WorkResponse work_response(const Launch& launch, std::uint64_t cluster, std::uint64_t request);

/// The top byte of a 32-bit shared address names a block of the cluster. Machine code always puts
/// the rank there, and so does PTX for pairs, which reaches a pair's first block by clearing a bit.
/// Any other PTX address names its own block, unless mapa has set kMappedAddress and a rank.
constexpr int kRankShift = 24;
constexpr std::uint32_t kSharedOffsetMask = (1U << kRankShift) - 1;
constexpr std::uint32_t kMappedAddress = 1U << 31;

/// The rank that an address names in the block with rank `own`.
inline int rank_named(std::uint32_t address, const Program& program, int own) {
  if (!program.addresses_name_rank() && address <= kSharedOffsetMask) return own;
  return static_cast<int>((address & ~kMappedAddress) >> kRankShift);
}

}  // namespace hgemmsim
