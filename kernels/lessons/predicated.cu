// The `if` is so short that the compiler does not branch. It guards its work with a predicate.
extern "C" __global__ void predicated(float* data, int bit) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  if (i >> bit & 1) x = x * x - 1;
  data[i] = x;
}
