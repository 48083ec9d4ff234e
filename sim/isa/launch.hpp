#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/lanes.hpp"
#include "sim/base/numbers.hpp"

namespace hgemmsim {

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  std::uint64_t count() const { return std::uint64_t{x} * y * z; }
  /// The coordinates of element `linear`, with x varying fastest.
  Dim3 at(std::uint64_t linear) const {
    return {static_cast<std::uint32_t>(linear % x), static_cast<std::uint32_t>(linear / x % y),
            static_cast<std::uint32_t>(linear / x / y)};
  }
  bool operator==(const Dim3&) const = default;
};

constexpr std::uint64_t kMaxGridBlocks = std::uint64_t{1} << 32;

struct Launch {
  Dim3 grid;
  Dim3 block;
  std::uint32_t dynamic_shared_bytes = 0;
  std::vector<std::byte> arguments;  ///< Laid out by Program::parameters.
  Dim3 cluster;                      ///< In blocks; each extent divides the grid's.
  /// Only a cooperative launch provides the grid's barrier. Workloads count as cooperative.
  bool is_cooperative = true;
  /// Whether the launch or its kernel gives a cluster size, even a size of one.
  bool has_cluster_size = false;
  /// With cluster launch control, the clusters that start. They take over the others. 0 means all.
  std::uint64_t started_clusters = 0;

  int warp_size = kWarpSize;  ///< That of the GPU. See as_launched_on().

  int warps_per_block() const { return divide_up<std::uint64_t>(block.count(), warp_size); }
  /// The lanes that a warp has. The last warp of a block may be partial.
  WarpMask lanes_of(int warp) const {
    return first_lanes(std::min<std::uint64_t>(block.count() - 1ULL * warp * warp_size, warp_size));
  }
};

class WrittenBytes;

/// A buffer in global memory. `data` is the caller's, and is null if no value is needed.
struct MemoryRegion {
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::byte* data = nullptr;
  /// The bytes that hold a written value, which a launch updates. Null if they all do.
  WrittenBytes* written = nullptr;
};

}  // namespace hgemmsim
