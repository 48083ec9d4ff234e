// y = A * x for a sparse A. A row has room for 32 entries, and holds from 0 to 31.
extern "C" __global__ void sparse(const unsigned* length, const unsigned* column,
                                  const float* value, const float* x, float* y) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const auto term = [&](int entry) { return value[entry] * x[column[entry] % 1024]; };
  float sum = 0;
#ifdef WARP_A_ROW
  const int row = thread / 32, lane = thread % 32;
  if (lane < length[row] % 32) sum = term(row * 32 + lane);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (lane == 0) y[row] = sum;
#else
  const int row = thread, end = length[row] % 32;
#pragma unroll 1
  for (int i = 0; i < end; ++i) sum += term(row * 32 + i);
  y[row] = sum;
#endif
}
