#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/launch.hpp"

// Limits that CUDA sets for every GPU.
namespace hgemmsim::cuda {

constexpr Dim3 kLargestGrid{0x7fff'ffff, 65'535, 65'535};
constexpr std::uint32_t kLargestBlockDepth = 64;
constexpr std::uint32_t kLargestPortableCluster = 8;
constexpr std::uint64_t kLargestPitch = 0x7fff'ffff;
constexpr std::uint64_t kPitchUnit = 512;
constexpr int kGreatestPriority = -5;
constexpr std::uint64_t kMaxStackBytes = 512 << 10;

/// The limits on lines that a program asks to persist in L2. They are an H100's.
inline std::uint64_t max_access_window(const GpuConfig& gpu) {
  return gpu.isa.target_traits().has_persisting_l2 ? 128 << 20 : 0;
}
inline std::uint64_t max_persisting_bytes(const GpuConfig& gpu) {
  return gpu.isa.target_traits().has_persisting_l2 ? gpu.l2.bytes / 8 * 5 : 0;
}

/// 70 for 7.0. Volta is described as taking the PTX of 7.5, the oldest that CUDA 13 makes. A
/// program must not conclude that it has the instructions that 7.5 added.
inline int compute_capability(const GpuConfig& gpu) {
  const int version = gpu.isa.version();
  return version == 75 && !gpu.isa.takes_sass() && !gpu.isa.has(Feature::ldmatrix) ? 70 : version;
}

/// The values of cudaFuncCache.
inline bool is_cache_preference(unsigned preference) { return preference <= 3; }

/// The shared memory that a block may use unless its function opts in to more.
inline int default_shared_limit(const GpuConfig& gpu) {
  return std::min(48 << 10, gpu.shared.max_block_bytes);
}

}  // namespace hgemmsim::cuda
