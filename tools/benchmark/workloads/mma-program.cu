// The corpus's mma-4-stages as a whole program, for `hgemmsim exec`. Its argument is M = N = K.
// It checks part of the diagonal of C against a product in double precision.
#include <cmath>
#include <random>

#define STAGES 4
#include "../../../validate/corpus/mma.cu"
#include "../../../validate/programs/program.cuh"

namespace {

half* copy_to_device(const std::vector<half>& values) {
  half* array = device_array<half>(values.size());
  MUST(cudaMemcpy(array, values.data(), values.size() * sizeof(half), cudaMemcpyHostToDevice));
  return array;
}

/// Magnitudes from 1/16 to 1 of either sign, made from bits, which is quick on the host.
std::vector<half> random_halves(size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<half> values(count);
  for (half& value : values) {
    __half_raw raw;
    raw.x = (random() >> 8 & 0x8fff) + 0x2c00;
    value = raw;
  }
  return values;
}

}  // namespace

int main(int argc, char** argv) {
  const int n = argc == 2 ? std::atoi(argv[1]) : 0;
  if (n <= 0 || n % 128 != 0) {
    std::puts("give one size, a multiple of 128");
    return 2;
  }
  const size_t count = size_t(n) * n;
  const std::vector<half> a = random_halves(count, 1), b = random_halves(count, 2);
  half* product = device_array<half>(count);
  constexpr int kSharedBytes = STAGES * 16384;
  MUST(cudaFuncSetAttribute(mma_pipelined, cudaFuncAttributeMaxDynamicSharedMemorySize,
                            kSharedBytes));
  mma_pipelined<<<dim3(n / 128, n / 128), 256, kSharedBytes>>>(copy_to_device(a), copy_to_device(b),
                                                               product, n, n, n);
  std::vector<half> c(count);
  MUST(cudaMemcpy(c.data(), product, count * sizeof(half), cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < size_t(n); i += 37) {
    double sum = 0;
    for (size_t k = i * n; k < (i + 1) * n; ++k) sum += double(float(a[k])) * float(b[k]);
    if (std::abs(float(c[i * n + i]) - sum) <= 0.002 * (std::abs(sum) + 1)) continue;
    std::printf("C[%zu][%zu] is %g, not %g\n", i, i, float(c[i * n + i]), sum);
    return 1;
  }
  std::puts("the product is right");
}
