// The SASS of `third` cannot run, and that of `prepare` can unless it is built with -G. They share
// variables, which the two readers would place in different ways.
#include <cstdio>

__device__ char flag = 1;
__device__ float dividend;
__device__ float quotient = -1;
__constant__ char unused = 5;
__constant__ float divisor;

__global__ void prepare() { dividend = 6 * flag; }
__global__ void third() {
  asm volatile("fence.proxy.alias;");
  quotient = dividend / divisor;
}

int main() {
  float value = 3;
  cudaMemcpyToSymbol(divisor, &value, sizeof value);
  prepare<<<1, 1>>>();
  third<<<1, 1>>>();
  cudaMemcpyFromSymbol(&value, quotient, sizeof value);
  printf("%g\n", value);
}
