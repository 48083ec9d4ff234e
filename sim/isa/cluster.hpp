#pragma once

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

/// The top byte of a 32-bit shared address names a block of the cluster. Machine code always puts
/// the rank there. A PTX address names its own block, unless mapa has set kMappedAddress and a
/// rank.
constexpr int kRankShift = 24;
constexpr std::uint32_t kSharedOffsetMask = (1U << kRankShift) - 1;
constexpr std::uint32_t kMappedAddress = 1U << 31;

/// The rank that an address names in the block with rank `own`.
constexpr int rank_named(std::uint32_t address, Isa isa, int own) {
  if (isa == Isa::ptx && address <= kSharedOffsetMask) return own;
  return static_cast<int>((address & ~kMappedAddress) >> kRankShift);
}

}  // namespace hgemmsim
