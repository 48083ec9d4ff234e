// Each thread keeps 48 running sums, and may use at most REGISTERS registers. What does not fit is
// spilled to local memory.
constexpr int kSums = 48;

extern "C" __global__ void __maxnreg__(REGISTERS) spills(const float* in, float* out, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = in[i];
  float sums[kSums] = {};
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int j = 0; j < kSums; ++j) sums[j] = sums[j] * x + (j + 1);
    x *= 0.5f;
  }
  float total = 0;
#pragma unroll
  for (int j = 0; j < kSums; ++j) total += sums[j];
  out[i] = total;
}
