// The reach and the latency of a GPU's TLBs. One thread reads one word of each of several pages in
// turn. The words stay in L2 and bypass L1, so only the translation can slow a load.
#include "program.cuh"

__global__ void walk(const char* base, size_t stride, int pages, int loads, long long* cycles) {
  unsigned zero = 0;
  long long start = 0;
  for (int i = -2 * pages, page = 0; i < loads; ++i) {
    if (i == 0) start = clock64();
    // Each page has its word in another line, so that the words spread over the sets of L2.
    const size_t offset = page * stride + page % 509 * 128;
    zero = __ldcg(reinterpret_cast<const unsigned*>(base + offset + zero));
    if (++page == pages) page = 0;
  }
  *cycles = clock64() - start + zero;
}

int main() {
  constexpr size_t kMiB = 1 << 20, kBytes = 77824 * kMiB;
  constexpr int kLoads = 131072;
  char* memory = device_array<char>(kBytes);
  long long* cycles = device_array<long long>(1);
  MUST(cudaMemset(memory, 0, kBytes));
  std::printf("stride_mib,pages,cycles\n");
  for (const int stride : {2, 8, 32}) {
    for (const int span :
         {64, 256, 384, 512, 768, 1024, 4096, 16384, 49152, 61440, 65536, 69632, 73728, 77824}) {
      const int pages = span / stride;
      walk<<<1, 1>>>(memory, stride * kMiB, pages, kLoads, cycles);
      long long total = 0;
      MUST(cudaMemcpy(&total, cycles, sizeof total, cudaMemcpyDeviceToHost));
      std::printf("%d,%d,%.1f\n", stride, pages, 1.0 * total / kLoads);
    }
  }
}
