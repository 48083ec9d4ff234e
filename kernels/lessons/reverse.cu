// Reverses 128 floats through shared memory, with asynchronous copies. It is right only if it both
// waits for its copy and meets the other warps at the barrier.
#include <cuda_pipeline.h>

extern "C" __global__ void reverse(const float* in, float* out, int wait, int barrier) {
  __shared__ float tile[128];
  const int t = threadIdx.x;
  __pipeline_memcpy_async(&tile[t], &in[t], sizeof(float));
  __pipeline_commit();
  if (wait) __pipeline_wait_prior(0);
  if (barrier) __syncthreads();
  out[t] = tile[127 - t];
}
