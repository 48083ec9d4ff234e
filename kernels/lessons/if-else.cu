// Threads take one of two equally long ways, by one bit of their number. Bit 0 parts neighbouring
// lanes. Bit 5 parts whole warps.
extern "C" __global__ void if_else(float* data, int bit, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  if (i >> bit & 1) {
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) x = x * 0.5f + 1;
  } else {
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) x = x * x - 1;
  }
  data[i] = x;
}
