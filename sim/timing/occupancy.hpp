#pragma once

#include <array>
#include <string>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/launch.hpp"
#include "sim/isa/program.hpp"
#include "sim/sync/block_barriers.hpp"

namespace hgemmsim {

constexpr std::array kOccupancyLimiters = {"warps",  "registers", "shared_memory",
                                           "blocks", "barriers",  "tensor_memory"};

struct Occupancy {
  static constexpr int kUnlimited = 1 << 30;

  int blocks_per_sm = 0;
  int warps_per_sm = 0;
  std::string limiter;  ///< One of kOccupancyLimiters.
  /// The allocated size, including the part that the system reserves.
  int shared_bytes_per_block = 0;
  int shared_carve_out = 0;  ///< Bytes of the SM's L1 set aside as shared memory.
  /// The blocks that each limiter would allow on its own.
  std::array<int, kOccupancyLimiters.size()> limits{};
};

/// The named barriers that a block takes: all up to the highest that the code names, or all 16 if a
/// barrier's number is computed. ptxas counts them in the same way.
int barriers_used(const Program& program);

/// Throws InputError, with the amounts needed and available, if not even one block fits.
Occupancy compute_occupancy(const GpuConfig& gpu, const Program& program, const Launch& launch);

/// The number of blocks that the GPU holds at once; 0 if a block or a cluster does not fit.
std::uint64_t resident_blocks(const GpuConfig& gpu, const Program& program, const Launch& launch);

/// Sets Launch::warp_size, and for a kernel that uses cluster launch control also
/// Launch::started_clusters: as many as fit.
Launch as_launched_on(const GpuConfig& gpu, const Program& program, Launch launch);

}  // namespace hgemmsim
