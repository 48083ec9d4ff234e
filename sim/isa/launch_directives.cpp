#include "sim/isa/launch_directives.hpp"

#include <fmt/format.h>

#include "sim/isa/cluster.hpp"

namespace hgemmsim {
namespace {

std::string extents_text(const Dim3& size) {
  return fmt::format("{} x {} x {}", size.x, size.y, size.z);
}

/// The block that runs. A launch call may give one thread to mean the kernel's .reqntid.
Dim3 block_of_launch(const Program& program, const Dim3& given) {
  const std::optional<Dim3>& required = program.directives.block;
  if (!required) return given;
  if (given == *required || given == Dim3{}) return *required;
  throw InputError(
      fmt::format("{} requires blocks of {} threads (.reqntid or __block_size__), not {}",
                  program.name, extents_text(*required), extents_text(given)));
}

Dim3 cluster_of_launch(const Program& program, std::optional<Dim3> given) {
  const LaunchDirectives& directives = program.directives;
  if (directives.has_cluster_size) {
    if (!given || *given == program.cluster) return program.cluster;
    throw ClusterSizeError(fmt::format(
        "{} requires clusters of {} blocks (.reqnctapercluster or __cluster_dims__), not {}",
        program.name, extents_text(program.cluster), extents_text(*given)));
  }
  if (!given && directives.needs_cluster) {
    throw ClusterSizeError(fmt::format(
        "{} must be launched with a cluster size (.explicitcluster or __cluster_dims__)",
        program.name));
  }
  const Dim3 cluster = given.value_or(Dim3{});
  if (directives.max_cluster_blocks != 0 && cluster.count() > directives.max_cluster_blocks) {
    throw ClusterSizeError(fmt::format(
        "{} allows clusters of at most {} blocks (.maxclusterrank or __launch_bounds__), not {}",
        program.name, directives.max_cluster_blocks, cluster.count()));
  }
  return cluster;
}

Dim3 blocks_of_clusters(const Program& program, const Dim3& clusters, const Dim3& size) {
  constexpr std::uint64_t kMaxExtent = (1U << 31) - 1;
  const auto product = [&](std::uint64_t a, std::uint64_t b) {
    if (a * b <= kMaxExtent) return static_cast<std::uint32_t>(a * b);
    throw InputError(fmt::format("the grid of {} counts clusters of {} blocks, and is too large",
                                 program.name, extents_text(size)));
  };
  return {product(clusters.x, size.x), product(clusters.y, size.y), product(clusters.z, size.z)};
}

}  // namespace

void apply_launch_directives(const Program& program, std::optional<Dim3> cluster, Launch& launch) {
  launch.block = block_of_launch(program, launch.block);
  launch.cluster = cluster_of_launch(program, cluster);
  launch.has_cluster_size = cluster || program.directives.has_cluster_size;
  if (program.directives.grid_counts_clusters)
    launch.grid = blocks_of_clusters(program, launch.grid, launch.cluster);
}

Dim3 grid_in_call(const Program& program, const Launch& launch) {
  return program.directives.grid_counts_clusters ? cluster_grid(launch) : launch.grid;
}

}  // namespace hgemmsim
