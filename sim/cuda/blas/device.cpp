#include "sim/cuda/blas/device.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "sim/cuda/blas/status.hpp"

namespace hgemmsim::blas {
namespace {

/// The stored PTX of a kernel, from traces/listings/blas.
std::string ptx_of(const Variant& variant) {
  static const std::map<std::string_view, const char*> listings = {
#include <blas_listings.def>
  };
  const std::string file = std::string(variant.name) + "." + std::string(variant.target) + ".ptx";
  const auto found = listings.find(file);
  if (found == listings.end())
    throw Failure{Status::internal_error, file + " is missing; run 'hgemmsim listings blas'"};
  return found->second;
}

int attribute_of(int ordinal, int attribute) {
  int value = 0;
  check_driver(cuDeviceGetAttribute(&value, attribute, ordinal), "cuDeviceGetAttribute");
  return value;
}

DeviceFacts facts_of(int ordinal) {
  constexpr int kSms = 16;
  constexpr int kMajor = 75;
  constexpr int kMinor = 76;
  constexpr int kOptInSharedBytes = 97;
  constexpr int kClusterLaunch = 120;
  constexpr int kTensorMapAccess = 127;
  return {.sm_version = 10 * attribute_of(ordinal, kMajor) + attribute_of(ordinal, kMinor),
          .sms = attribute_of(ordinal, kSms),
          .block_shared_bytes = attribute_of(ordinal, kOptInSharedBytes),
          .has_clusters = attribute_of(ordinal, kClusterLaunch) != 0,
          .has_tma = attribute_of(ordinal, kTensorMapAccess) != 0};
}

}  // namespace

void check_driver(int error, const char* function) {
  if (error == 0) return;
  const char* name = nullptr;
  cuGetErrorName(error, &name);
  throw Failure{Status::execution_failed,
                std::string(function) + " returned " + (name != nullptr ? name : "an error")};
}

int block_threads(const Variant& variant) {
  switch (variant.family) {
    case Family::wgmma:
      return wgmma_threads(variant.tile_m, variant.tile_n);
    case Family::wmma:
      return wmma_threads(variant.tile_m);
    case Family::tcgen05:
      return kTcgen05Threads;
    case Family::wgmma8:
      return kWgmma8Threads;
    case Family::mma8:
      return kMma8Threads;
    default:
      return kSimtThreads;
  }
}

int dynamic_shared_bytes(const Variant& variant) {
  switch (variant.family) {
    case Family::wgmma:
      return wgmma_shared_bytes(variant.tile_m, variant.tile_n);
    case Family::wmma:
      return wmma_stages(variant.sm_version()) * 2 * kWmmaOperandBytes;
    case Family::tcgen05:
      return tcgen05_shared_bytes(variant.tile_m, variant.tile_n);
    case Family::wgmma8:
      return kWgmma8SharedBytes;
    case Family::mma8:
      return kMma8SharedBytes;
    default:
      return 0;
  }
}

Device& Device::current() {
  Handle context = 0;
  if (cuCtxGetCurrent(&context) != 0 || context == 0) {
    check_driver(cuInit(0), "cuInit");
    check_driver(cuDevicePrimaryCtxRetain(&context, 0), "cuDevicePrimaryCtxRetain");
    check_driver(cuCtxSetCurrent(context), "cuCtxSetCurrent");
  }
  int ordinal = 0;
  check_driver(cuCtxGetDevice(&ordinal), "cuCtxGetDevice");
  // The devices are never destroyed, since a program may call the library while it exits.
  static auto& devices = *new std::map<int, Device>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return devices.try_emplace(ordinal, ordinal).first->second;
}

Device::Device(int ordinal) : ordinal_(ordinal), facts_(facts_of(ordinal)) {}

Handle Device::kernel(const Variant& variant) {
  constexpr int kMaxDynamicSharedBytes = 8;
  const std::scoped_lock lock(mutex_);
  if (const auto found = kernels_.find(&variant); found != kernels_.end()) return found->second;
  Handle library = 0;
  Handle kernel = 0;
  check_driver(cuLibraryLoadData(&library, ptx_of(variant).c_str(), nullptr, nullptr, 0, nullptr,
                                 nullptr, 0),
               "cuLibraryLoadData");
  const std::string name = std::string(kKernelPrefix) + std::string(variant.name);
  check_driver(cuLibraryGetKernel(&kernel, library, name.c_str()), "cuLibraryGetKernel");
  if (const int bytes = dynamic_shared_bytes(variant); bytes > 0) {
    check_driver(cuKernelSetAttribute(kMaxDynamicSharedBytes, bytes, kernel, ordinal_),
                 "cuKernelSetAttribute");
  }
  return kernels_[&variant] = kernel;
}

bool Device::has_room_for(const Variant& variant) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = has_room_.find(&variant); found != has_room_.end()) return found->second;
  int blocks = 0;
  const int error = cuOccupancyMaxActiveBlocksPerMultiprocessor(
      &blocks, kernel(variant), block_threads(variant), dynamic_shared_bytes(variant));
  // After an error, the launch is tried all the same, and reports the cause.
  return has_room_[&variant] = error != 0 || blocks > 0;
}

int Device::resident_clusters(int blocks) {
  if (blocks == 1) return facts_.sms;
  if (!facts_.has_clusters) return 0;
  const std::scoped_lock lock(mutex_);
  if (const auto found = resident_clusters_.find(blocks); found != resident_clusters_.end())
    return found->second;
  // Every wgmma kernel takes a whole SM, so the one that loads soonest can stand for all.
  const Variant& smallest = *std::ranges::min_element(kVariants, {}, [](const Variant& one) {
    return std::pair(one.family != Family::wgmma, one.tile_m * one.tile_n);
  });
  const auto size = static_cast<std::uint32_t>(blocks);
  const cuda::LaunchAttribute shape{cuda::LaunchAttribute::Id::cluster, {size, 1, 1}};
  const cuda::LaunchRequest request{
      .grid = {size},
      .block = {static_cast<std::uint32_t>(block_threads(smallest))},
      .shared_bytes = static_cast<std::uint64_t>(dynamic_shared_bytes(smallest)),
      .attributes = std::bit_cast<cuda::Address>(&shape),
      .attribute_count = 1};
  int clusters = 0;
  if (cuOccupancyMaxActiveClusters(&clusters, kernel(smallest), &request) != 0) clusters = 0;
  return resident_clusters_[blocks] = clusters;
}

}  // namespace hgemmsim::blas
