// The program of a project whose Makefile and CMakeLists.txt leave CUDA's runtime static.
#include <cstdio>

__global__ void square(int* number) { *number *= *number; }

int main() {
  int* number = nullptr;
  if (cudaMallocManaged(&number, sizeof *number) != cudaSuccess) return 1;
  *number = 12;
  square<<<1, 1>>>(number);
  cudaDeviceSynchronize();
  std::printf("the square is %d\n", *number);
}
