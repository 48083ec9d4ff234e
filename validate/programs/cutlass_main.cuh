// The host side of the CUTLASS programs: C = A * B^T in halves. Arguments: the size, and how many
// further launches to time.
#pragma once

#include <cutlass/cutlass.h>
#include <cutlass/half.h>

#include <cstdint>

#include "program.cuh"

using Half = cutlass::half_t;
using RowMajor = cutlass::layout::RowMajor;
using ColumnMajor = cutlass::layout::ColumnMajor;
constexpr int kHalvesPerAccess = 8;

inline Half* random_matrix(size_t elements, uint32_t seed) {
  std::vector<Half> values(elements);
  for (Half& value : values) {
    seed = seed * 1664525 + 1013904223;
    value = Half(static_cast<float>(seed >> 8) / (1 << 23) - 1);
  }
  Half* matrix = device_array<Half>(elements);
  MUST(cudaMemcpy(matrix, values.data(), elements * sizeof(Half), cudaMemcpyHostToDevice));
  return matrix;
}

/// `describe(n, a, b, c)` gives Gemm's arguments.
template <class Gemm, class Describe>
int gemm_main(int argc, char** argv, Describe describe) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 2048;
  const int timed = argc > 2 ? std::atoi(argv[2]) : 0;
  const size_t elements = static_cast<size_t>(n) * n;
  Half* a = random_matrix(elements, 1);
  Half* b = random_matrix(elements, 2);
  Half* c = device_array<Half>(elements);
  const typename Gemm::Arguments arguments = describe(n, a, b, c);
  Gemm gemm;
  cutlass::Status status =
      gemm.initialize(arguments, device_array<char>(Gemm::get_workspace_size(arguments)));
  if (status == cutlass::Status::kSuccess) status = gemm.run();
  if (status != cutlass::Status::kSuccess) {
    std::printf("CUTLASS: %s\n", cutlassGetStatusString(status));
    return 1;
  }

  std::vector<uint16_t> result(elements);
  MUST(cudaMemcpy(result.data(), c, elements * sizeof(Half), cudaMemcpyDeviceToHost));
  unsigned long long hash = 0xcbf29ce484222325;
  for (const uint16_t bits : result) hash = (hash ^ bits) * 0x100000001b3;
  std::printf("hash_%d %016llx\n", n, hash);
  if (timed == 0) return 0;
  const double total = microseconds(1, nullptr, [&] {
    for (int i = 0; i < timed; ++i) gemm.run();
  });
  std::printf("loop_us_%d %.2f\n", n, total / timed);
  return 0;
}
