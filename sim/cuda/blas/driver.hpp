#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/cuda/abi.hpp"

// The functions of the CUDA driver that the library calls. They are all documented, so the library
// also runs on a real GPU.
namespace hgemmsim::blas {

using cuda::Handle;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cuInit(unsigned flags);
int cuGetErrorName(int error, const char** name);
int cuCtxGetCurrent(Handle* context);
int cuCtxSetCurrent(Handle context);
int cuCtxGetDevice(int* device);
int cuDevicePrimaryCtxRetain(Handle* context, int device);
int cuDeviceGetAttribute(int* value, int attribute, int device);
int cuLibraryLoadData(Handle* library, const void* code, void* options, void* option_values,
                      unsigned option_count, void* more, void* more_values, unsigned more_count);
int cuLibraryGetKernel(Handle* kernel, Handle library, const char* name);
int cuKernelSetAttribute(int attribute, int value, Handle kernel, int device);
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Handle kernel, int threads,
                                                std::size_t shared_bytes);
int cuOccupancyMaxActiveClusters(int* clusters, Handle kernel, const cuda::LaunchRequest* request);
int cuLaunchKernelEx(const cuda::LaunchRequest* request, Handle kernel,
                     const void* const* arguments, void** extra);
int cuTensorMapEncodeTiled(void* map, int type, unsigned rank, const void* address,
                           const std::uint64_t* extents, const std::uint64_t* strides,
                           const std::uint32_t* box, const std::uint32_t* steps, int interleave,
                           int swizzle, int l2_promotion, int fill);
int cuMemcpy(void* to, const void* from, std::size_t bytes);
int cuMemcpyAsync(void* to, const void* from, std::size_t bytes, Handle stream);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace hgemmsim::blas
