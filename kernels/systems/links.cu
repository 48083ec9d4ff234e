// The rate and the latency of the link between GPUs 0 and 1.
#include "common.cuh"

__global__ void chase(const unsigned* zeros, int loads, unsigned* end) {
  unsigned offset = 0;
  for (int i = 0; i < loads; ++i) offset = __ldcg(zeros + 32 * i + offset);
  *end = offset;
}

int main() {
  constexpr size_t kBytes = 64 << 20;
  constexpr int kRepeats = 100;
  unsigned *here, *there;
  MUST(cudaSetDevice(1));
  MUST(cudaMalloc(&there, kBytes));
  MUST(cudaMemset(there, 0, kBytes));
  MUST(cudaDeviceSynchronize());
  MUST(cudaSetDevice(0));
  MUST(cudaMalloc(&here, kBytes));
  const auto copy = [&](size_t bytes, int times) {
    return microseconds([&] {
      for (int i = 0; i < times; ++i) MUST(cudaMemcpyPeerAsync(here, 0, there, 1, bytes));
    });
  };
  std::printf("through_host_gb_per_s %.4g\n", kBytes / copy(kBytes, 1) / 1000);
  MUST(cudaDeviceEnablePeerAccess(1, 0));
  std::printf("copy_gb_per_s %.4g\n", kBytes / copy(kBytes, 1) / 1000);
  std::printf("small_copy_us %.4g\n", copy(4, kRepeats) / kRepeats);
  const auto load = [&](int loads) {
    return microseconds([&] { chase<<<1, 1>>>(there, loads, here); });
  };
  std::printf("load_ns %.4g\n", 1000 * (load(2 * kRepeats) - load(kRepeats)) / kRepeats);
}
