// Each block adds four rows of 256 floats, each in a tree. Half as many threads work at each level;
// the two versions differ only in which threads those are. The loop over the rows keeps the
// compiler from replacing the branch by predication.
constexpr int kRows = 4;

extern "C" __global__ void block_sum(const float* in, float* out) {
  __shared__ float part[kRows][256];
  const unsigned t = threadIdx.x;
  for (int row = 0; row < kRows; ++row) part[row][t] = in[(blockIdx.x * kRows + row) * 256 + t];
  __syncthreads();
  for (int level = 0; level < 8; ++level) {
#ifdef INTERLEAVED
    const unsigned stride = 1 << level;
    if (t % (2 * stride) == 0) {
#else
    const unsigned stride = 128 >> level;
    if (t < stride) {
#endif
#pragma unroll 1
      for (int row = 0; row < kRows; ++row) part[row][t] += part[row][t + stride];
    }
    __syncthreads();
  }
  if (t < kRows) out[blockIdx.x * kRows + t] = part[t][0];
}
