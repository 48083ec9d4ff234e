#pragma once

#include <string>

#include "sim/report/figures.hpp"
#include "sim/timing/occupancy.hpp"

namespace hgemmsim::analysis {

constexpr std::uint32_t kMaxThreadRegisters = 255;

/// The SM resources that one block needs.
struct BlockNeeds {
  std::uint32_t threads = 0, registers = 0, shared_bytes = 0, barriers = 1;
  bool keeps_allocation_permit = false;  ///< For tensor memory.
};

BlockNeeds needs_of(const Program& program, std::uint32_t threads,
                    std::uint32_t dynamic_shared_bytes);

/// The occupancy of such blocks. Like occupancy_text(), it throws InputError if no block fits.
Occupancy occupancy_for(const GpuConfig& gpu, const BlockNeeds& needs);
/// Each limit, and the steps in which occupancy changes with threads, registers and shared memory.
std::string occupancy_text(const GpuConfig& gpu, const BlockNeeds& needs, Pen pen);

}  // namespace hgemmsim::analysis
