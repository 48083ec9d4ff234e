// The rules of a machine with two GPUs. Each line prints a value that CUDA's manual gives.
#include <cstdio>

#define SHOW(...) std::printf("%s ", (__VA_ARGS__))

__device__ int counter = 5;
__global__ void add(int* to) { *to = ++counter; }

int main() {
  int *first, *second, value = 0;
  cudaStream_t stream;
  cudaEvent_t event;
  cudaMalloc(&first, 4);
  cudaStreamCreate(&stream);
  cudaEventCreate(&event);
  add<<<1, 1>>>(first);
  add<<<1, 1>>>(first);
  SHOW(cudaGetErrorName(cudaSetDevice(2)));
  cudaSetDevice(1);
  cudaMalloc(&second, 4);
  add<<<1, 1>>>(second);
  cudaPointerAttributes attributes;
  cudaPointerGetAttributes(&attributes, second);
  for (int* result : {first, second}) {
    cudaSetDevice(result == second);
    cudaMemcpy(&value, result, 4, cudaMemcpyDeviceToHost);
    std::printf("%d ", value);
  }
  std::printf("%d ", attributes.device);
  SHOW(cudaGetErrorName(cudaEventRecord(event)));
  add<<<1, 1, 0, stream>>>(second);
  SHOW(cudaGetErrorName(cudaGetLastError()));
  SHOW(cudaGetErrorName(cudaDeviceDisablePeerAccess(0)));
  cudaDeviceEnablePeerAccess(0, 0);
  SHOW(cudaGetErrorName(cudaDeviceEnablePeerAccess(0, 0)));
  add<<<1, 1>>>(first);
  SHOW(cudaGetErrorName(cudaDeviceSynchronize()));
  cudaDeviceReset();
  cudaMemcpyFromSymbol(&value, counter, 4);
  std::printf("%d ", value);
  cudaMalloc(&second, 4);
  cudaSetDevice(0);
  add<<<1, 1>>>(second);
  SHOW(cudaGetErrorName(cudaDeviceSynchronize()));
}
