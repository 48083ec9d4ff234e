#include "validate/gpu/real_gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/base/platform/environment.hpp"

namespace hgemmsim {
namespace {

// CUdevice_attribute.
enum class DeviceAttribute : int {
  clock_khz = 13,
  sm_count = 16,
  memory_clock_khz = 36,
  memory_bus_bits = 37,
  l2_bytes = 38,
  major = 75,
  minor = 76,
};

/// The CUresult values that mean a kernel went wrong: a bad address or instruction, an assertion.
constexpr std::array kKernelFaultStatuses = {700, 702, 710, 714, 715, 716, 717, 718, 719};
constexpr int kRelaxedCapture = 2;
constexpr int kLaunchesInGraph = 10;

std::string driver_library_name() {
  const std::string_view chosen = environment_value("HGEMMSIM_LIBCUDA");
  return std::string(chosen.empty() ? "libcuda.so.1" : chosen);
}

}  // namespace

RealGpu::RealGpu() : driver_({driver_library_name()}) {
  if (!driver_.loaded()) {
    throw NoGpuError(fmt::format("there is no NVIDIA GPU here: its driver ({}) is not installed",
                                 driver_library_name()));
  }
  int status = driver_.call("cuInit", 0U);
  if (status == 0) status = driver_.call("cuDeviceGet", &device_, 0);
  if (status != 0)
    throw NoGpuError("there is no NVIDIA GPU here: the driver says " + describe(status));
  info_ = query_device();

  void* context = nullptr;
  call("cuDevicePrimaryCtxRetain", &context, device_);
  context_ = {context, [this](void*) { driver_.call("cuDevicePrimaryCtxRelease_v2", device_); }};
  call("cuCtxSetCurrent", context);
  stream_ = create("cuStreamCreate", "cuStreamDestroy_v2", 0U);
}

DeviceInfo RealGpu::query_device() const {
  const auto attribute = [&](DeviceAttribute which) {
    int value = 0;
    call("cuDeviceGetAttribute", &value, which, device_);
    return value;
  };
  std::array<char, 256> name{};
  call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device_);
  int version = 0;
  call("cuDriverGetVersion", &version);
  return {.name = name.data(),
          .compute_capability =
              attribute(DeviceAttribute::major) * 10 + attribute(DeviceAttribute::minor),
          .sm_count = attribute(DeviceAttribute::sm_count),
          .l2_bytes = attribute(DeviceAttribute::l2_bytes),
          .max_sm_clock_mhz = attribute(DeviceAttribute::clock_khz) / 1000,
          .memory_clock_mhz = attribute(DeviceAttribute::memory_clock_khz) / 1000,
          .memory_bus_bits = attribute(DeviceAttribute::memory_bus_bits),
          .driver_api = fmt::format("{}.{}", version / 1000, version % 1000 / 10)};
}

DriverObject RealGpu::capture(const std::function<void()>& enqueue, int count) const {
  call("cuStreamBeginCapture_v2", stream(), kRelaxedCapture);
  for (int i = 0; i < count; ++i) enqueue();
  void* captured = nullptr;
  call("cuStreamEndCapture", stream(), &captured);
  const DriverObject graph = owning(captured, "cuGraphDestroy");
  return create("cuGraphInstantiateWithFlags", "cuGraphExecDestroy", graph.get(), 0ULL);
}

Reading RealGpu::time_back_to_back(const std::function<void()>& enqueue, int repeats) const {
  const DriverObject launches = capture(enqueue, kLaunchesInGraph);
  const DriverObject start = create("cuEventCreate", "cuEventDestroy_v2", 0U);
  const DriverObject stop = create("cuEventCreate", "cuEventDestroy_v2", 0U);

  std::vector<double> samples;
  for (int i = 0; i < repeats; ++i) {
    // The first replay keeps the GPU busy while the host queues the one that is timed.
    call("cuGraphLaunch", launches.get(), stream());
    call("cuEventRecord", start.get(), stream());
    call("cuGraphLaunch", launches.get(), stream());
    call("cuEventRecord", stop.get(), stream());
    synchronise();
    float milliseconds = 0;
    call("cuEventElapsedTime", &milliseconds, start.get(), stop.get());
    samples.push_back(1000.0 * milliseconds / kLaunchesInGraph);
  }
  return summarise(samples);
}

void RealGpu::check(const char* function, int status) const {
  if (status == 0) return;
  if (std::ranges::count(kKernelFaultStatuses, status) != 0)
    throw KernelFault("the kernel faulted on the GPU: " + describe(status));
  throw InputError(fmt::format("the GPU's driver refused {}: {}", function, describe(status)));
}

std::string RealGpu::describe(int status) const {
  const char* text = nullptr;
  driver_.call("cuGetErrorString", status, &text);
  return fmt::format("{} (error {})", text != nullptr ? text : "nothing more", status);
}

DriverObject RealGpu::owning(void* handle, const char* destructor) const {
  return {handle, [this, destructor](void* object) { driver_.call(destructor, object); }};
}

}  // namespace hgemmsim
