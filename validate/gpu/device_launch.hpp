#pragma once

#include <string>
#include <vector>

#include "sim/frontend/toolchain/cubin.hpp"
#include "sim/workload/buffers.hpp"
#include "validate/gpu/real_gpu.hpp"

namespace hgemmsim {

/// A workload's cubin and buffers on a real GPU.
class DeviceLaunch {
 public:
  /// Loads the workload and launches it once, to learn which buffers it writes.
  DeviceLaunch(const RealGpu& gpu, Workload workload);

  const CubinKernel& kernel() const { return kernel_; }
  void* address(std::size_t buffer) const { return memory_[buffer].get(); }
  /// The buffers that the first launch changed, and the result of the `gemm` line.
  const std::vector<std::size_t>& outputs() const { return outputs_; }

  /// Queues a launch on the buffers as they are.
  void enqueue();
  /// Restores the outputs' initial values, launches, and waits.
  void run_afresh();
  Buffer download(std::size_t buffer) const;

 private:
  /// The memory of a module variable, which the module owns and releases.
  DriverObject variable(const std::string& name) const;
  void upload(std::size_t buffer) const;
  /// Encodes the tensor maps, copies them to the GPU, and records their addresses in `workload`.
  std::vector<TensorMapBytes> upload_tensor_maps(Workload& workload);

  const RealGpu& gpu_;
  std::vector<Buffer> initial_;
  std::vector<DriverObject> memory_, tensor_maps_;
  CubinKernel kernel_;
  DriverObject module_;
  void* function_ = nullptr;
  Launch launch_;
  bool has_cluster_ = false;
  std::vector<std::size_t> outputs_;
};

}  // namespace hgemmsim
