#pragma once

#include <optional>

#include "validate/gpu/device_launch.hpp"
#include "validate/gpu/real_gpu.hpp"

namespace hgemmsim {

/// NVIDIA's own GEMM, as a baseline. $HGEMMSIM_LIBCUBLAS names another library file.
class Cublas {
 public:
  explicit Cublas(const RealGpu& gpu);

  /// Back-to-back microseconds of the workload's `gemm` on the launch's buffers, accumulating in
  /// f32. It overwrites the result. None if cuBLAS is missing or does not take these types.
  std::optional<double> time_gemm(const Workload& workload, const DeviceLaunch& launch,
                                  int repeats) const;

 private:
  bool enqueue(const Workload& workload, const DeviceLaunch& launch) const;

  const RealGpu& gpu_;
  SharedLibrary library_;
  DriverObject workspace_, handle_;
};

}  // namespace hgemmsim
