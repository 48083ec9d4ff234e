// Classroom kernels: one cause of slowness each.
#ifndef PAD
#define PAD 0
#endif

// Bank conflicts: PAD=0 reads a column out of one bank, PAD=1 out of all 32.
extern "C" __global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + PAD];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int i = 0; i < 32; i += 8)
    tile[threadIdx.y + i][x] = in[(top + threadIdx.y + i) * n + left + x];
  __syncthreads();
  for (int i = 0; i < 32; i += 8)
    out[(left + threadIdx.y + i) * n + top + x] = tile[x][threadIdx.y + i];
}

// Divergence: INTERLEAVED keeps a few lanes of every warp busy instead of a few whole warps.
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

// Loop divergence and gathers: a sparse matrix-vector product whose rows hold 0 to 31 entries.
extern "C" __global__ void sparse_rows(const unsigned* length, const unsigned* column,
                                       const float* value, const float* x, float* y, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0;
  for (int i = 0, end = length[row] % 32; i < end; ++i)
    sum += value[row * 32 + i] * x[column[row * 32 + i] % n];
  y[row] = sum;
}
