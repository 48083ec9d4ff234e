// Copies every stride-th float. It does nothing else, so its time is that of the memory system.
extern "C" __global__ void copy(const float* in, float* out, int stride, int offset) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float value = in[i * stride + offset];
  out[i] = value;
}
