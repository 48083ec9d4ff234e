// relocations.sm_80.cuda-12.0.sass is `nvdisasm -hex` of what `nvcc -cubin -arch=sm_80` makes of
// this.
#include <cassert>
#include <cstdio>

__device__ int table[8] = {10, 11, 12, 13, 14, 15, 16, 17};

extern "C" __global__ void relocations(int index) {
  assert(index < 4);
  printf("%d and %d\n", table[3], table[index]);
}
