// Like calls.cu, for the calls that Triton and PyTorch add: pointer attributes and the device's
// identity.
#include <cuda.h>

#include <cstring>

#include "program.cuh"

__device__ int variable[4];

/// Prints each attribute of an address that lies 16 bytes into `start`. Pointers are printed as
/// their distance from `start`, and other values that vary as whether they are 0.
void describe(const char* kind, void* start) {
  const auto base = reinterpret_cast<CUdeviceptr>(start);
  const auto print = [&](int attribute, unsigned long long value) {
    CUcontext context = nullptr;
    cuCtxGetCurrent(&context);
    const bool is_pointer = attribute == 3 || attribute == 4 || attribute == 11;
    if (value == ~0ULL)
      std::printf("untouched");
    else if (attribute == 1 && value == reinterpret_cast<unsigned long long>(context))
      std::printf("current");
    else if (is_pointer && value != 0)
      std::printf("%+lld", static_cast<long long>(value - base));
    else if (attribute == 7)
      std::printf("%d", value != 0);
    else
      std::printf("%llx", value);
  };
  for (const int attribute : {1, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13}) {
    auto name = static_cast<CUpointer_attribute>(attribute);
    unsigned long long value = ~0ULL;
    std::printf("%s %d: %d ", kind, attribute, cuPointerGetAttribute(&value, name, base + 16));
    print(attribute, value);
    value = ~0ULL;
    void* to = &value;
    std::printf(", in a list: %d ", cuPointerGetAttributes(1, &name, &to, base + 16));
    print(attribute, value);
    std::printf("\n");
  }
}

void ask_about_pointers() {
  void *pinned = nullptr, *managed = nullptr, *symbol = nullptr;
  void* pageable = std::aligned_alloc(4096, 8192);
  int* freed = device_array<int>(1 << 20);
  MUST(cudaMallocHost(&pinned, 1000));
  MUST(cudaMallocManaged(&managed, 1000));
  MUST(cudaGetSymbolAddress(&symbol, variable));
  describe("device", device_array<char>(1000));
  describe("pinned", pinned);
  describe("managed", managed);
  describe("pageable", pageable);
  MUST(cudaFree(freed));
  describe("freed", freed);
  unsigned long long value = 0;
  const auto address = reinterpret_cast<CUdeviceptr>(symbol);
  SHOW(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address));
  SHOW(value == address);
  SHOW(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 0));
  SHOW(cuPointerGetAttribute(nullptr, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address));
  SHOW(cuPointerGetAttribute(&value, static_cast<CUpointer_attribute>(0), address));
  SHOW(cuPointerGetAttribute(&value, static_cast<CUpointer_attribute>(999), address));
}

void ask_about_the_device() {
  char text[32] = {};
  SHOW(cudaDeviceGetPCIBusId(text, sizeof text, 0));
  SHOW(std::strlen(text));
  int device = -1;
  SHOW(cudaDeviceGetByPCIBusId(&device, text));
  SHOW(device);
  SHOW(cudaDeviceGetPCIBusId(text, sizeof text, 99));
  CUuuid uuid;
  cudaDeviceProp properties;
  MUST(cudaGetDeviceProperties(&properties, 0));
  SHOW(cuDeviceGetUuid(&uuid, 0));
  SHOW(std::memcmp(&uuid, &properties.uuid, sizeof uuid));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
}

int main() {
  MUST(cudaFree(nullptr));
  ask_about_pointers();
  ask_about_the_device();
}
