// Each block adds 256 floats in a tree. Half as many threads work at each level; the two versions
// differ in which threads those are.
extern "C" __global__ void block_sum(const float* in, float* out) {
  __shared__ float part[256];
  const unsigned t = threadIdx.x;
  part[t] = in[blockIdx.x * blockDim.x + t];
  __syncthreads();
#ifdef INTERLEAVED
  for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
    if (t % (2 * stride) == 0) part[t] += part[t + stride];
    __syncthreads();
  }
#else
  for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
    if (t < stride) part[t] += part[t + stride];
    __syncthreads();
  }
#endif
  if (t == 0) out[blockIdx.x] = part[0];
}
