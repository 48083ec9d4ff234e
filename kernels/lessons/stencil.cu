// One step of heat flow: each cell becomes the mean of itself and its four neighbours. The input
// has a border of one row above and below, and of `margin` cells on each side.
extern "C" __global__ void stencil(const float* __restrict__ in, float* __restrict__ out, int n,
                                   int margin) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const int pitch = n + 2 * margin;
  const float* cell = in + (y + 1) * pitch + x + margin;
  out[y * n + x] = 0.2f * (cell[0] + cell[-1] + cell[1] + cell[-pitch] + cell[pitch]);
}
