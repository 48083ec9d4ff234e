#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/launch.hpp"

// Limits that CUDA sets for every GPU.
namespace hgemmsim::runtime {

constexpr Dim3 kLargestGrid{0x7fff'ffff, 65'535, 65'535};
constexpr std::uint32_t kLargestBlockDepth = 64;
constexpr std::uint32_t kLargestPortableCluster = 8;
constexpr std::uint64_t kLargestPitch = 0x7fff'ffff;
constexpr std::uint64_t kPitchUnit = 512;
constexpr int kGreatestPriority = -5;

/// What a block may use unless its function asks for more.
inline int default_shared_limit(const GpuConfig& gpu) {
  return std::min(48 << 10, gpu.shared.max_block_bytes);
}

}  // namespace hgemmsim::runtime
