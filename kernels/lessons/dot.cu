// Each thread adds up the products of a column of `a` and the vector `x`. The compiler writes out
// UNROLL iterations of the loop at a time.
constexpr int kUnroll = UNROLL;

extern "C" __global__ void dot(const float* a, const float* x, float* y, int n) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll kUnroll
  for (int row = 0; row < 64; ++row) sum += a[row * n + column] * x[row];
  y[column] = sum;
}
