// A transpose that reads a column of its tile out of one bank.
extern "C" __global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int i = 0; i < 32; i += 8)
    tile[threadIdx.y + i][x] = in[(top + threadIdx.y + i) * n + left + x];
  __syncthreads();
  for (int i = 0; i < 32; i += 8)
    out[(left + threadIdx.y + i) * n + top + x] = tile[x][threadIdx.y + i];
}
