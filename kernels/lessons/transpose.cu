// Transposes a matrix through a 32 x 32 tile, so that global memory is read and written in rows.
// The tile's rows are `pitch` floats apart. With a `swizzle` of 31, each row is shuffled too.
extern "C" __global__ void transpose(const float* in, float* out, int n, int pitch, int swizzle) {
  extern __shared__ float tile[];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int y = threadIdx.y + 8 * i;
    tile[y * pitch + (x ^ (y & swizzle))] = in[(top + y) * n + left + x];  // A row of the tile.
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int y = threadIdx.y + 8 * i;
    out[(left + y) * n + top + x] = tile[x * pitch + (y ^ (x & swizzle))];  // A column.
  }
}
