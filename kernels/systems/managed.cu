// c = a + b in managed memory, under each way of placing the pages.
// Usage: managed demand|prefetch|read-mostly|on-host [MiB of each array]
#include <string>

#include "common.cuh"

#ifndef REAL
#define REAL float
#endif
using Real = REAL;

__global__ void add(const Real* a, const Real* b, Real* c) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  c[i] = a[i] + b[i];
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "demand";
  const size_t bytes = number_argument(argc, argv, 2, 4) << 20, count = bytes / sizeof(Real);
  const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0}, host = {cudaMemLocationTypeHost, 0};
  Real *a, *b, *c;
  for (Real** array : {&a, &b, &c}) MUST(cudaMallocManaged(array, bytes));
  for (size_t i = 0; i < count; ++i) a[i] = i % 100, b[i] = 1;
  for (Real* input : {a, b}) {
    if (mode == "read-mostly") MUST(cudaMemAdvise(input, bytes, cudaMemAdviseSetReadMostly, gpu));
    if (mode == "on-host")
      MUST(cudaMemAdvise(input, bytes, cudaMemAdviseSetPreferredLocation, host));
  }
  const auto print_rate = [&](const char* name) {
    const double time = microseconds([&] {
      for (Real* array : {a, b, c}) {
        if (mode == "prefetch") MUST(cudaMemPrefetchAsync(array, bytes, gpu, 0));
      }
      add<<<count / 256, 256>>>(a, b, c);
    });
    std::printf("%s_gb_per_s %.4g\n", name, 3 * bytes / time / 1000);
  };
  print_rate("first");
  print_rate("second");
  for (size_t i = 0; i < count; ++i) MUST(c[i] != a[i] + b[i]);
  print_rate("after_host");
}
