// Compares sim/cuda's declarations with the toolkit's. It needs no GPU, and prints what differs.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fatbinary_section.h>

#include <cstddef>
#include <cstdio>
#include <cstring>

#include "sim/cuda/abi.hpp"
#include "sim/cuda/error.hpp"

using namespace hgemmsim::cuda;

#define SAME_SIZE(ours, theirs) static_assert(sizeof(ours) == sizeof(theirs))
#define SAME_VALUE(ours, theirs) static_assert(static_cast<int>(ours) == static_cast<int>(theirs))
#define SAME_FIELD(ours, theirs)                                    \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))
#define COMPARE(ours, theirs, ...) \
  namespace compare_##theirs {     \
    using Ours = ours;             \
    using Theirs = theirs;         \
    SAME_SIZE(Ours, Theirs);       \
    __VA_ARGS__;                   \
  }

// clang-format off
COMPARE(DeviceProperties, cudaDeviceProp,
  SAME_FIELD(name, name); SAME_FIELD(global_bytes, totalGlobalMem);
  SAME_FIELD(block_shared_bytes, sharedMemPerBlock); SAME_FIELD(block_registers, regsPerBlock);
  SAME_FIELD(warp_size, warpSize); SAME_FIELD(pitch, memPitch);
  SAME_FIELD(block_threads, maxThreadsPerBlock); SAME_FIELD(block_extents, maxThreadsDim);
  SAME_FIELD(grid_extents, maxGridSize); SAME_FIELD(constant_bytes, totalConstMem);
  SAME_FIELD(major, major); SAME_FIELD(minor, minor);
  SAME_FIELD(texture_alignment, textureAlignment); SAME_FIELD(pitch_alignment, texturePitchAlignment);
  SAME_FIELD(sms, multiProcessorCount); SAME_FIELD(maps_host_memory, canMapHostMemory);
  SAME_FIELD(surface_alignment, surfaceAlignment); SAME_FIELD(concurrent_kernels, concurrentKernels);
  SAME_FIELD(copy_engines, asyncEngineCount); SAME_FIELD(unified_addressing, unifiedAddressing);
  SAME_FIELD(bus_bits, memoryBusWidth); SAME_FIELD(l2_bytes, l2CacheSize);
  SAME_FIELD(sm_threads, maxThreadsPerMultiProcessor);
  SAME_FIELD(stream_priorities, streamPrioritiesSupported);
  SAME_FIELD(caches_globals, globalL1CacheSupported); SAME_FIELD(caches_locals, localL1CacheSupported);
  SAME_FIELD(sm_shared_bytes, sharedMemPerMultiprocessor);
  SAME_FIELD(sm_registers, regsPerMultiprocessor); SAME_FIELD(managed_memory, managedMemory);
  SAME_FIELD(pci_bus, pciBusID);
  SAME_FIELD(concurrent_managed_access, concurrentManagedAccess);
  SAME_FIELD(cooperative_launch, cooperativeLaunch);
  SAME_FIELD(opt_in_shared_bytes, sharedMemPerBlockOptin);
  SAME_FIELD(sm_blocks, maxBlocksPerMultiProcessor);
  SAME_FIELD(reserved_shared_bytes, reservedSharedMemPerBlock);
  SAME_FIELD(registers_host_memory, hostRegisterSupported);
  SAME_FIELD(memory_pools, memoryPoolsSupported); SAME_FIELD(cluster_launch, clusterLaunch))
COMPARE(FunctionAttributes, cudaFuncAttributes,
  SAME_FIELD(shared_bytes, sharedSizeBytes); SAME_FIELD(constant_bytes, constSizeBytes);
  SAME_FIELD(local_bytes, localSizeBytes); SAME_FIELD(max_threads, maxThreadsPerBlock);
  SAME_FIELD(registers, numRegs); SAME_FIELD(ptx_version, ptxVersion);
  SAME_FIELD(binary_version, binaryVersion);
  SAME_FIELD(max_dynamic_shared_bytes, maxDynamicSharedSizeBytes);
  SAME_FIELD(preferred_carve_out, preferredShmemCarveout);
  SAME_FIELD(needs_cluster, clusterDimMustBeSet);
  SAME_FIELD(cluster_policy, clusterSchedulingPolicyPreference);
  SAME_FIELD(allows_large_clusters, nonPortableClusterSizeAllowed))
COMPARE(PointerAttributes, cudaPointerAttributes,
  SAME_FIELD(type, type); SAME_FIELD(on_device, devicePointer); SAME_FIELD(on_host, hostPointer))
COMPARE(LaunchAttribute, cudaLaunchAttribute, SAME_FIELD(id, id); SAME_FIELD(value, val))
COMPARE(LaunchAttribute, CUlaunchAttribute, SAME_FIELD(id, id); SAME_FIELD(value, value))
COMPARE(LaunchRequest, cudaLaunchConfig_t,
  SAME_FIELD(block, blockDim); SAME_FIELD(shared_bytes, dynamicSmemBytes); SAME_FIELD(stream, stream);
  SAME_FIELD(attributes, attrs); SAME_FIELD(attribute_count, numAttrs))
COMPARE(LaunchRequest, CUlaunchConfig,
  SAME_FIELD(stream, hStream); SAME_FIELD(attributes, attrs); SAME_FIELD(attribute_count, numAttrs))
COMPARE(KernelNodeParameters, cudaKernelNodeParams,
  SAME_FIELD(grid, gridDim); SAME_FIELD(block, blockDim); SAME_FIELD(shared_bytes, sharedMemBytes);
  SAME_FIELD(arguments, kernelParams); SAME_FIELD(extra, extra))
COMPARE(FillParameters, cudaMemsetParams,
  SAME_FIELD(pitch, pitch); SAME_FIELD(value, value); SAME_FIELD(element_bytes, elementSize);
  SAME_FIELD(width, width); SAME_FIELD(height, height))
COMPARE(CopyParameters, cudaMemcpy3DParms,
  SAME_FIELD(from.address, srcPtr.ptr); SAME_FIELD(from.height, srcPtr.ysize); SAME_FIELD(to.z, dstPos.z);
  SAME_FIELD(to.pitch, dstPtr.pitch); SAME_FIELD(width, extent.width); SAME_FIELD(kind, kind))
COMPARE(UpdateResult, cudaGraphExecUpdateResultInfo, SAME_FIELD(result, result))
static_assert(offsetof(FatBinaryWrapper, image) == offsetof(__fatBinC_Wrapper_t, data));

SAME_VALUE(kCudaVersion / 1000, CUDA_VERSION / 1000);
SAME_VALUE(CopyKind::to_device, cudaMemcpyHostToDevice);
SAME_VALUE(CopyKind::from_device, cudaMemcpyDeviceToHost);
SAME_VALUE(CopyKind::inferred, cudaMemcpyDefault);
SAME_VALUE(CaptureMode::relaxed, cudaStreamCaptureModeRelaxed);
SAME_VALUE(MemoryType::managed, cudaMemoryTypeManaged);
SAME_VALUE(LaunchAttribute::Id::cooperative, cudaLaunchAttributeCooperative);
SAME_VALUE(LaunchAttribute::Id::cluster, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
SAME_VALUE(LaunchAttribute::Id::priority, cudaLaunchAttributePriority);
SAME_VALUE(LaunchAttribute::Id::preferred_carve_out, cudaLaunchAttributePreferredSharedMemoryCarveout);
// clang-format on

void compare_text(int code, const char* text) {
  const char* theirs = cudaGetErrorString(static_cast<cudaError_t>(code));
  if (std::strcmp(text, theirs) != 0) std::printf("%d says: %s\n", code, theirs);
}

int main() {
  for (int code = 0; code <= cudaErrorApiFailureBase; ++code) {
    const ErrorNames* ours = find_error(static_cast<Error>(code));
    const char* theirs = cudaGetErrorName(static_cast<cudaError_t>(code));
    if (theirs !=
        (ours == nullptr || ours->runtime.empty() ? "unrecognized error code" : ours->runtime))
      std::printf("%d is %s\n", code, theirs);
  }
#define HGEMMSIM_ONLY_CUDA_TEXTS
#define HGEMMSIM_CUDA_ERROR(enumerator, code, runtime_name, driver_name, text) \
  compare_text(code, text);
#include "sim/cuda/errors.def"
}
