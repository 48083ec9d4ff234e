#include "sim/isa/cluster.hpp"

#include <fmt/format.h>

#include "sim/base/error.hpp"

namespace hgemmsim {
namespace {

std::uint64_t linear_index(const Dim3& at, const Dim3& extent) {
  return (std::uint64_t{at.z} * extent.y + at.y) * extent.x + at.x;
}

}  // namespace

Dim3 cluster_grid(const Launch& launch) {
  const Dim3& size = launch.cluster;
  return {launch.grid.x / size.x, launch.grid.y / size.y, launch.grid.z / size.z};
}

ClusterPlace place_of_block(const Launch& launch, std::uint64_t block) {
  const Dim3 at = launch.grid.at(block);
  const Dim3& size = launch.cluster;
  return {linear_index({at.x / size.x, at.y / size.y, at.z / size.z}, cluster_grid(launch)),
          static_cast<int>(linear_index({at.x % size.x, at.y % size.y, at.z % size.z}, size))};
}

std::uint64_t block_at_place(const Launch& launch, ClusterPlace place) {
  const Dim3& size = launch.cluster;
  const Dim3 outer = cluster_grid(launch).at(place.cluster);
  const Dim3 inner = size.at(place.rank);
  return linear_index(
      {outer.x * size.x + inner.x, outer.y * size.y + inner.y, outer.z * size.z + inner.z},
      launch.grid);
}

Launch started_launch(const Launch& launch) {
  Launch started = launch;
  if (launch.started_clusters == 0) return started;
  started.grid = launch.cluster;
  started.grid.x *= launch.started_clusters;
  return started;
}

WorkResponse work_response(const Launch& launch, std::uint64_t cluster, std::uint64_t request) {
  const std::uint64_t next = cluster + request * launch.started_clusters;
  if (launch.started_clusters == 0 || next >= cluster_grid(launch).count()) return {};
  const Dim3 first = launch.grid.at(block_at_place(launch, {next, 0}));
  return {first.x, first.y | first.z << 16, 1, 0};
}

void check_cluster(const Launch& launch) {
  const Dim3& size = launch.cluster;
  const Dim3& grid = launch.grid;
  if (size.count() == 0 || size.count() > kMaxClusterBlocks) {
    throw InputError(fmt::format("a cluster has 1 to {} blocks, not {} x {} x {}",
                                 kMaxClusterBlocks, size.x, size.y, size.z));
  }
  if (grid.x % size.x == 0 && grid.y % size.y == 0 && grid.z % size.z == 0) return;
  throw InputError(fmt::format("clusters of {} x {} x {} blocks do not fill a grid of {} x {} x {}",
                               size.x, size.y, size.z, grid.x, grid.y, grid.z));
}

}  // namespace hgemmsim
