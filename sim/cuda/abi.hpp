#pragma once

#include <array>
#include <cstdint>

#include "sim/isa/launch.hpp"

// The CUDA 13 structures that programs pass to the runtime and the driver. They are declared here
// so that the build needs no toolkit; a test compares them with the toolkit's headers.
namespace hgemmsim::cuda {

/// An address in the program's address space, which the simulated GPU shares.
using Address = std::uint64_t;
/// The program's identifier for a stream, an event, a module or another object.
using Handle = std::uint64_t;

constexpr int kCudaVersion = 13000;

enum class CopyKind : int { host_to_host, to_device, from_device, on_device, inferred };
enum class CaptureMode : int { global, thread, relaxed };
enum class MemoryType : int { unregistered, host, device, managed };

/// cudaDeviceProp. The unnamed fields describe textures and other features that are not simulated.
struct DeviceProperties {
  std::array<char, 256> name;
  std::array<char, 28> identifiers;
  std::uint64_t global_bytes, block_shared_bytes;
  int block_registers, warp_size;
  std::uint64_t pitch;
  int block_threads;
  std::array<int, 3> block_extents, grid_extents;
  std::uint64_t constant_bytes;
  int major, minor;
  std::uint64_t texture_alignment, pitch_alignment;
  int sms, integrated, maps_host_memory;
  std::array<int, 39> texture_limits;
  std::uint64_t surface_alignment;
  int concurrent_kernels;
  int has_ecc, pci_bus;
  std::array<int, 3> unnamed_1;
  int copy_engines, unified_addressing, bus_bits, l2_bytes, persisting_l2_bytes, sm_threads;
  int stream_priorities, caches_globals, caches_locals;
  std::uint64_t sm_shared_bytes;
  int sm_registers, managed_memory;
  std::array<int, 4> unnamed_2;
  int concurrent_managed_access;
  std::array<int, 2> unnamed_3;
  int cooperative_launch;
  std::uint64_t opt_in_shared_bytes;
  std::array<int, 2> unnamed_4;
  int sm_blocks, access_window_bytes;
  std::uint64_t reserved_shared_bytes;
  int registers_host_memory;
  std::array<int, 3> unnamed_5;
  int memory_pools;
  std::array<int, 6> unnamed_6;
  int cluster_launch;
  std::array<int, 64> unnamed_7;
};

/// cudaFuncAttributes.
struct FunctionAttributes {
  std::uint64_t shared_bytes, constant_bytes, local_bytes;
  int max_threads, registers, ptx_version, binary_version, cache_mode;
  int max_dynamic_shared_bytes, preferred_carve_out, needs_cluster;
  std::array<int, 3> cluster;
  int cluster_policy, allows_large_clusters;
  std::array<int, 16> reserved;
};

/// cudaPointerAttributes.
struct PointerAttributes {
  MemoryType type;
  int device;
  Address on_device, on_host;
  std::array<std::uint64_t, 8> reserved;
};

/// cudaLaunchAttribute and CUlaunchAttribute.
struct LaunchAttribute {
  enum class Id : int {
    ignore,
    access_policy_window,
    cooperative,
    synchronisation_policy,
    cluster,
    cluster_policy,
    programmatic_serialisation,
    programmatic_event,
    priority,
    sync_domain_map,
    sync_domain,
    preferred_cluster,
    completion_event,
    updatable_node,
    preferred_carve_out,
  };

  Id id;
  alignas(8) std::array<std::uint32_t, 16> value;
};

/// cudaLaunchConfig_t. CUlaunchConfig has padding in place of the upper half of `shared_bytes`.
struct LaunchRequest {
  Dim3 grid, block;
  std::uint64_t shared_bytes = 0;
  Handle stream = 0;
  Address attributes = 0;
  std::uint32_t attribute_count = 0;
};

/// cudaKernelNodeParams, and the start of CUDA_KERNEL_NODE_PARAMS.
struct KernelNodeParameters {
  Handle function;
  Dim3 grid, block;
  std::uint32_t shared_bytes;
  Address arguments, extra;
};

/// cudaMemsetParams.
struct FillParameters {
  Address to;
  std::uint64_t pitch;
  std::uint32_t value, element_bytes;
  std::uint64_t width, height;
};

/// cudaMemcpy3DParms.
struct CopyParameters {
  struct Side {
    Handle array;
    std::uint64_t x, y, z;
    Address address;
    std::uint64_t pitch, width, height;
  };

  Side from, to;
  std::uint64_t width, height, depth;
  CopyKind kind;
};

/// cudaGraphExecUpdateResultInfo.
struct UpdateResult {
  int result;
  Handle node, from_node;
};

/// The wrapper around a fat binary that nvcc's startup code registers.
struct FatBinaryWrapper {
  std::uint32_t magic, version;
  Address image;
};

}  // namespace hgemmsim::cuda
