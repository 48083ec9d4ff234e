#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "sim/base/error.hpp"
#include "validate/gpu/shared_library.hpp"
#include "validate/measurements.hpp"

namespace hgemmsim {

/// This machine has no NVIDIA driver, or the driver has no GPU.
class NoGpuError : public InputError {
 public:
  using InputError::InputError;
};

/// An object of the driver, released on destruction.
using DriverObject = std::unique_ptr<void, std::function<void(void*)>>;

/// The first GPU that the CUDA driver shows. $HGEMMSIM_LIBCUDA names another driver library.
class RealGpu {
 public:
  /// Opens the GPU. Throws NoGpuError if there is none.
  RealGpu();
  RealGpu(const RealGpu&) = delete;
  RealGpu& operator=(const RealGpu&) = delete;

  const DeviceInfo& info() const { return info_; }
  int ordinal() const { return device_; }
  void* stream() const { return stream_.get(); }

  /// Calls the driver API. Throws KernelFault if a kernel has faulted, else InputError on failure.
  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const {
    check(function, driver_.call(function, arguments...));
  }

  /// Calls a function that gives a handle through its first parameter.
  template <class... Arguments>
  DriverObject create(const char* function, const char* destructor, Arguments... arguments) const {
    void* handle = nullptr;
    call(function, &handle, arguments...);
    return owning(handle, destructor);
  }

  DriverObject allocate(std::size_t bytes) const {
    return create("cuMemAlloc_v2", "cuMemFree_v2", bytes);
  }
  void synchronise() const { call("cuCtxSynchronize"); }

  /// A graph of `count` calls of `enqueue`, ready for cuGraphLaunch.
  DriverObject capture(const std::function<void()>& enqueue, int count) const;

  /// Microseconds per `enqueue` when run back to back. The launches are replayed from a CUDA graph,
  /// so the host's speed plays no part.
  Reading time_back_to_back(const std::function<void()>& enqueue, int repeats) const;

 private:
  void check(const char* function, int status) const;
  std::string describe(int status) const;
  DriverObject owning(void* handle, const char* destructor) const;
  DeviceInfo query_device() const;

  SharedLibrary driver_;
  int device_ = 0;
  DeviceInfo info_;
  DriverObject context_, stream_;
};

}  // namespace hgemmsim
