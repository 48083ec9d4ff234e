// Stands in for libcuda, cuBLAS and NVML. It shows an H100, keeps "device" memory on the host, and
// computes every launch as kernels/coalesced.cu would. $MOCK_GPU chooses a misbehaviour.
#include <fmt/format.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <string_view>

#include "sim/base/half.hpp"
#include "sim/base/numbers.hpp"

namespace {

using hgemmsim::float_to_half;
using hgemmsim::half_to_float;

bool behaves(std::string_view how) {
  const char* chosen = std::getenv("MOCK_GPU");
  return chosen != nullptr && chosen == how;
}

template <class T>
T argument(void** arguments, int index) {
  return *static_cast<T*>(arguments[index]);
}

void multiply(void** arguments) {
  const auto* a = argument<std::uint16_t*>(arguments, 0);
  const auto* b = argument<std::uint16_t*>(arguments, 1);
  auto* c = argument<std::uint16_t*>(arguments, 2);
  const int m = argument<int>(arguments, 3);
  const int n = argument<int>(arguments, 4);
  const int k = argument<int>(arguments, 5);
  for (int at = 0; at < m * n; ++at) {
    float sum = 0;
    for (int i = 0; i < k; ++i)
      sum = std::fma(half_to_float(a[at / n * k + i]), half_to_float(b[i * n + at % n]), sum);
    const float addend = argument<float>(arguments, 7) * half_to_float(c[at]);
    c[at] = float_to_half(std::fma(argument<float>(arguments, 6), sum, addend));
  }
  static int launches = 0;
  if (behaves("other-bits")) c[n + 2] += 3;
  if (behaves("unrepeatable")) c[0] += ++launches;
}

int give_handle(void** handle) {
  static int object = 0;
  *handle = &object;
  return 0;
}

void log_line(const char* variable, const std::string& line) {
  if (const char* file = std::getenv(variable)) std::ofstream(file, std::ios::app) << line << "\n";
}

struct LaunchAttribute {
  int id, padding;
  std::array<unsigned, 3> value;
};

struct LaunchConfig {
  std::array<unsigned, 3> grid, block;
  unsigned shared_bytes;
  void* stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

constexpr std::size_t kAllocationAlignment = 256;

/// A graph of launches lasts 0.05 ms, and one of cuBLAS calls 0.02 ms.
float graph_milliseconds = 0;
std::atomic<bool> graph_launched = false;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter)
#define SUCCEEDS(name) \
  int name() { return 0; }
#define GIVES_HANDLE(name) \
  int name(void** handle) { return give_handle(handle); }

extern "C" {

GIVES_HANDLE(cuDevicePrimaryCtxRetain)
GIVES_HANDLE(cuStreamCreate)
GIVES_HANDLE(cuModuleLoadData)
GIVES_HANDLE(cuModuleGetFunction)
GIVES_HANDLE(cuGraphInstantiateWithFlags)
GIVES_HANDLE(cuEventCreate)
GIVES_HANDLE(cublasCreate_v2)
SUCCEEDS(cuDeviceGet)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuStreamBeginCapture_v2)
SUCCEEDS(cuDeviceGetPCIBusId)
SUCCEEDS(nvmlInit_v2)
SUCCEEDS(cuGraphDestroy)
SUCCEEDS(cuGraphExecDestroy)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cublasDestroy_v2)
SUCCEEDS(cublasSetStream_v2)
SUCCEEDS(cublasSetWorkspace_v2)

int cuInit(unsigned) { return behaves("absent") ? 100 : 0; }
int cuCtxSynchronize() { return behaves("fault") ? 700 : 0; }
int cuStreamEndCapture(void*, void** graph) { return give_handle(graph); }

int cuGetErrorString(int status, const char** text) {
  *text = status == 100 ? "no CUDA-capable device is detected" : "an illegal memory access";
  return 0;
}

int cuDriverGetVersion(int* version) {
  *version = 13000;
  return 0;
}

int cuDeviceGetName(char* name, int length, int) {
  std::strncpy(name, "Mock H100", length);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int) {
  const std::map<int, int> attributes = {{13, 1980000},  {16, behaves("fewer-sms") ? 114 : 132},
                                         {36, 2619000},  {37, 5120},
                                         {38, 50 << 20}, {75, 9},
                                         {76, 0}};
  *value = attributes.at(attribute);
  return 0;
}

int cuMemAlloc_v2(void** address, std::size_t bytes) {
  *address =
      std::aligned_alloc(kAllocationAlignment, hgemmsim::round_up(bytes, kAllocationAlignment));
  return 0;
}

int cuMemFree_v2(void* address) {
  std::free(address);
  return 0;
}

int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return 0;
}

int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t bytes) {
  return cuMemcpyHtoD_v2(to, from, bytes);
}

int cuTensorMapEncodeTiled(void*, int type, unsigned rank, std::uintptr_t address,
                           const std::uint64_t* extents, const std::uint64_t* strides,
                           const unsigned* box, const unsigned* steps, int, int swizzle, int,
                           int fill) {
  log_line(
      "MOCK_HOPPER_LOG",
      fmt::format("map type {} offset {} extents {} strides {} box {} steps {} swizzle {} "
                  "fill {}",
                  type, address % kAllocationAlignment, fmt::join(extents, extents + rank, ","),
                  fmt::join(strides, strides + rank - 1, ","), fmt::join(box, box + rank, ","),
                  fmt::join(steps, steps + rank, ","), swizzle, fill));
  return 0;
}

int cuLaunchKernelEx(const LaunchConfig* config, void*, void** arguments, void**) {
  multiply(arguments);
  graph_milliseconds = 0.05F;
  log_line("MOCK_LAUNCH_LOG", std::to_string(config->grid[0]));
  if (config->attribute_count != 0) {
    log_line("MOCK_HOPPER_LOG", fmt::format("attribute {} is {}", config->attributes->id,
                                            fmt::join(config->attributes->value, ",")));
  }
  return 0;
}

int cuGraphLaunch() {
  graph_launched = true;
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char*, void** device) { return give_handle(device); }

int nvmlDeviceGetClockInfo(void*, int, unsigned* mhz) {
  *mhz = 1755;
  return 0;
}

/// The board draws 100 W until its first graph, and 400 W from then on. The counter steps every 10
/// ms.
int nvmlDeviceGetTotalEnergyConsumption(void*, std::uint64_t* millijoules) {
  const auto steps =
      std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(10);
  *millijoules = steps * 10 * (graph_launched ? 400 : 100);
  return behaves("no-energy-counter") ? 3 : 0;
}

int cublasGemmStridedBatchedEx() {
  graph_milliseconds = 0.02F;
  return 0;
}

int cuEventElapsedTime(float* milliseconds, void*, void*) {
  *milliseconds = graph_milliseconds;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
