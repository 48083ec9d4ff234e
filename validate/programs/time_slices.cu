// How a GPU divides its time between processes. Start two of these at once. One thread reads the
// global timer for two seconds, and notes each gap, in which the other process had the GPU.
#include "program.cuh"

constexpr int kMaxGaps = 2048;
struct Gap {
  unsigned long long from, until;
};

__device__ unsigned long long now() {
  unsigned long long nanoseconds;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

__global__ void watch(Gap* gaps, int* count) {
  constexpr unsigned long long kShortestGap = 100'000, kDuration = 2'000'000'000;
  const unsigned long long start = now();
  int found = 0;
  for (unsigned long long last = start; last - start < kDuration && found < kMaxGaps;) {
    const unsigned long long next = now();
    if (next - last > kShortestGap) gaps[found++] = {last, next};
    last = next;
  }
  *count = found;
}

int main() {
  Gap* on_device = device_array<Gap>(kMaxGaps);
  int* counter = device_array<int>(1);
  watch<<<1, 1>>>(on_device, counter);
  int count = 0;
  MUST(cudaMemcpy(&count, counter, sizeof count, cudaMemcpyDeviceToHost));
  if (count < 3) return std::puts("no other process shared the GPU");
  std::vector<Gap> gaps(count);
  MUST(cudaMemcpy(gaps.data(), on_device, count * sizeof(Gap), cudaMemcpyDeviceToHost));
  std::vector<double> own, away;
  for (int i = 1; i < count; ++i) {
    own.push_back((gaps[i].from - gaps[i - 1].until) / 1e3);
    away.push_back((gaps[i].until - gaps[i].from) / 1e3);
  }
  std::sort(own.begin(), own.end());
  std::sort(away.begin(), away.end());
  // A gap holds the other process's slice and two switches.
  const double slice = own[own.size() / 2];
  std::printf("slice_us %.1f\nswitch_us %.1f\n", slice, (away[away.size() / 2] - slice) / 2);
}
