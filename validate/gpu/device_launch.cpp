#include "validate/gpu/device_launch.hpp"

#include <cstring>

#include "sim/workload/kernel_code.hpp"
#include "sim/workload/make_launch.hpp"
#include "sim/workload/tensor_maps.hpp"
#include "sim/workload/variables.hpp"
#include "validate/gpu/driver_tensor_map.hpp"

namespace hgemmsim {
namespace {

// CUfunction_attribute.
constexpr int kMaxDynamicSharedAttribute = 8;
constexpr int kLargeClustersAttribute = 14;
constexpr std::uint64_t kLargestPortableCluster = 8;

/// A CUlaunchAttribute that gives the cluster's extents.
struct ClusterAttribute {
  int id = 4;
  alignas(8) Dim3 cluster;
  std::array<std::byte, 64 - sizeof(Dim3)> unused{};
};

/// CUlaunchConfig.
struct DriverLaunchConfig {
  Dim3 grid, block;
  std::uint32_t shared_bytes;
  void* stream;
  const ClusterAttribute* attributes;
  unsigned attribute_count;
};

}  // namespace

DeviceLaunch::DeviceLaunch(const RealGpu& gpu, Workload workload)
    : gpu_(gpu), initial_(make_buffers(workload)) {
  const std::string cubin = load_cubin(workload, gpu.info().target());
  kernel_ = choose_cubin_kernel(workload, cubin);
  module_ = gpu.create("cuModuleLoadData", "cuModuleUnload", cubin.data());
  gpu.call("cuModuleGetFunction", &function_, module_.get(), kernel_.name.c_str());
  gpu.call("cuFuncSetAttribute", function_, kMaxDynamicSharedAttribute,
           static_cast<int>(workload.shared_bytes));
  if (workload.cluster.count() > kLargestPortableCluster)
    gpu.call("cuFuncSetAttribute", function_, kLargeClustersAttribute, 1);
  const std::vector<BufferSpec> simulated = workload.buffers;
  for (BufferSpec& spec : workload.buffers) {
    memory_.push_back(spec.variable.empty() ? gpu.allocate(spec.bytes()) : variable(spec.variable));
    spec.address = reinterpret_cast<std::uintptr_t>(memory_.back().get());
  }
  for (std::size_t i = 0; i < initial_.size(); ++i) {
    if (simulated[i].holds_addresses)
      move_addresses(initial_[i].bytes(), simulated, workload.buffers);
    upload(i);
  }
  const std::vector<TensorMapBytes> maps = upload_tensor_maps(workload);
  launch_ = make_launch(workload, kernel_.parameters, maps);
  has_cluster_ = workload.has_cluster || workload.cluster.count() > 1;

  run_afresh();
  for (std::size_t i = 0; i < initial_.size(); ++i) {
    const auto before = initial_[i].bytes();
    if ((workload.gemm && workload.gemm->d.buffer == i) ||
        std::memcmp(download(i).bytes().data(), before.data(), before.size()) != 0)
      outputs_.push_back(i);
  }
}

void DeviceLaunch::enqueue() {
  std::vector<void*> arguments;
  arguments.reserve(kernel_.parameters.size());
  for (const Parameter& parameter : kernel_.parameters)
    arguments.push_back(&launch_.arguments[parameter.offset]);
  const ClusterAttribute attribute{.cluster = launch_.cluster};
  const DriverLaunchConfig config{launch_.grid,  launch_.block, launch_.dynamic_shared_bytes,
                                  gpu_.stream(), &attribute,    has_cluster_ ? 1U : 0U};
  gpu_.call("cuLaunchKernelEx", &config, function_, arguments.data(), static_cast<void**>(nullptr));
}

void DeviceLaunch::run_afresh() {
  for (const std::size_t buffer : outputs_) upload(buffer);
  enqueue();
  gpu_.synchronise();
}

Buffer DeviceLaunch::download(std::size_t buffer) const {
  BufferSpec spec = initial_[buffer].spec();
  spec.init = BufferSpec::Init::zero;
  Buffer contents(spec);
  gpu_.call("cuMemcpyDtoH_v2", contents.bytes().data(), address(buffer), contents.bytes().size());
  return contents;
}

DriverObject DeviceLaunch::variable(const std::string& name) const {
  void* place = nullptr;
  std::size_t bytes = 0;
  gpu_.call("cuModuleGetGlobal_v2", &place, &bytes, module_.get(), name.c_str());
  return {place, [](void* /*place*/) {}};
}

void DeviceLaunch::upload(std::size_t buffer) const {
  const auto bytes = initial_[buffer].bytes();
  gpu_.call("cuMemcpyHtoD_v2", address(buffer), bytes.data(), bytes.size());
}

std::vector<TensorMapBytes> DeviceLaunch::upload_tensor_maps(Workload& workload) {
  std::vector<TensorMapBytes> maps;
  for (TensorMapSpec& spec : workload.tensor_maps) {
    const TensorMapBytes& map =
        maps.emplace_back(encode_with_driver(gpu_, placed_map(spec, workload.buffers)));
    void* copy = tensor_maps_.emplace_back(gpu_.allocate(map.size())).get();
    gpu_.call("cuMemcpyHtoD_v2", copy, map.data(), map.size());
    spec.address = reinterpret_cast<std::uintptr_t>(copy);
  }
  return maps;
}

}  // namespace hgemmsim
