// Uses and misuses the CUDA runtime and driver, and prints what each call gives. The simulator must
// print what a real GPU did. With an argument it makes a kernel fault in that way instead.
#include <cuda.h>

#include <cassert>
#include <cstddef>
#include <cstring>
#include <string>
#include <thread>

#include "program.cuh"

__device__ int counter = 5;
__device__ int table[4];
__constant__ int factors[4] = {1, 2, 3, 4};
__managed__ int shared_with_host = 7;

__global__ void add(int* data, int amount) {
  data[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}
__global__ void use_symbols(int* out) {
  *out = counter++ * factors[1] + table[2] + shared_with_host++;
}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void with_shared(int* out) {
  __shared__ int words[1000];
  words[threadIdx.x] = threadIdx.x;
  __syncthreads();
  *out = words[*out];
}
__global__ void cluster_size(int* out) {
#if __CUDA_ARCH__ >= 900
  *out = __clusterSizeInBlocks();
#endif
}
__global__ void wait_for(int cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) __nanosleep(1000);
}
__global__ void print(const char* word, int* count) {
  *count = printf("%d %5u %-4x| %lld %hd %c %s %.3s\n", -1, 2U, 255, -3LL << 40, 70000, 'z', word,
                  "abcdef");
  printf("%f %8.2e %g %+05d %% %p %*d\n", 1.5F, 12345.678, 1e-7, 42, static_cast<void*>(nullptr), 4,
         9);
}
__global__ void print_lanes() { printf("lane %d\n", threadIdx.x); }
__global__ void fault(int* data, char how) {
  if (how == 'b') data[1LL << 36] = 1;
  if (how == 'm') *reinterpret_cast<volatile int*>(reinterpret_cast<char*>(data) + how % 4) = 1;
  if (how == 't') __trap();
  assert(how != 'a');
}

int* data;
cudaStream_t stream, other;

int fetch(const int* from = data) {
  int value = -1;
  cudaMemcpy(&value, from, sizeof value, cudaMemcpyDefault);
  return value;
}

#include "calls_device.cuh"
#include "calls_driver.cuh"
#include "calls_streams.cuh"

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  data = device_array<int>(1024);
  MUST(cudaMemset(data, 0, 4096));
  MUST(cudaStreamCreate(&stream));
  MUST(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  if (argc > 1) {
    LAUNCH(fault<<<1, 1>>>(data, argv[1][0]));
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaMalloc(&data, 4));
    SHOW(cudaStreamSynchronize(stream));
    LAUNCH(bounded<<<1, 1>>>());
    return 0;
  }
  ask_the_device();
  use_memory();
  use_variables();
  launch_kernels();
  launch_clusters();
  use_streams();
  use_graphs();
  misuse_graphs();
  use_the_driver();
  encode_tensor_maps();
  SHOW(cudaDeviceReset());
  SHOW(fetch(static_cast<int*>([] {
    void* address = nullptr;
    cudaGetSymbolAddress(&address, counter);
    return address;
  }())));
}
