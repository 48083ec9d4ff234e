// A first CUDA program, to be built with nvcc's defaults.
#include <cooperative_groups.h>

#include <cstdio>

__constant__ int offset = 3;

__global__ void square(int* numbers, float scale) {
  numbers[threadIdx.x] = threadIdx.x * threadIdx.x * scale + offset;
  if (threadIdx.x == 2) printf("thread %d has %.1f\n", threadIdx.x, scale);
}

__global__ void reverse(int* numbers) {
  const int other = numbers[gridDim.x - 1 - blockIdx.x];
  cooperative_groups::this_grid().sync();
  numbers[blockIdx.x] = other;
}

int main(int argc, char** argv) {
  int* numbers = nullptr;
  cudaMallocManaged(&numbers, 32 * sizeof(int));
  square<<<1, 32>>>(numbers, 2);
  void* arguments[] = {&numbers};
  cudaLaunchCooperativeKernel(reverse, 32, 1, arguments);
  const cudaError_t error = cudaDeviceSynchronize();
  std::printf("%s %d %s\n", cudaGetErrorString(error), numbers[21], argc > 1 ? argv[1] : "");
}
