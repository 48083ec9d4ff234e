// A process for a shared GPU: a series of kernels that only compute, or only read memory.
// Usage: tenant compute|memory [blocks] [launches]
#include <string>

#include "common.cuh"

constexpr int kThreads = 256, kReads = 16;

__global__ void compute(float* out) {
  float x = threadIdx.x, y = blockIdx.x;
#pragma unroll 32
  for (int i = 0; i < 1024; ++i) x = x * 0.5f + 1, y = y * 0.25f + 1;
  out[blockIdx.x * kThreads + threadIdx.x] = x + y;
}

__global__ void read(const float4* in, float* out) {
  float sum = 0;
  for (int i = 0; i < kReads; ++i) {
    const float4 four = in[(blockIdx.x * kReads + i) * kThreads + threadIdx.x];
    sum += four.x + four.y + four.z + four.w;
  }
  out[blockIdx.x * kThreads + threadIdx.x] = sum;
}

int main(int argc, char** argv) {
  const bool computes = argc < 2 || std::string(argv[1]) == "compute";
  const long blocks = number_argument(argc, argv, 2, 1056),
             launches = number_argument(argc, argv, 3, 500);
  float4* in;
  float* out;
  MUST(cudaMalloc(&in, blocks * kReads * kThreads * sizeof *in));
  MUST(cudaMemset(in, 0, blocks * kReads * kThreads * sizeof *in));
  MUST(cudaMalloc(&out, blocks * kThreads * sizeof *out));
  const double time = microseconds([&] {
    for (long i = 0; i < launches; ++i)
      computes ? compute<<<blocks, kThreads>>>(out) : read<<<blocks, kThreads>>>(in, out);
  });
  std::printf("us_per_launch %.2f\n", time / launches);
}
