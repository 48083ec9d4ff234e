// What the programs of docs/systems.md share.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#define MUST(call)                                                        \
  do {                                                                    \
    if (const int error = (call); error != 0) {                           \
      std::printf("line %d: %s fails with %d\n", __LINE__, #call, error); \
      std::exit(1);                                                       \
    }                                                                     \
  } while (false)

inline long number_argument(int argc, char** argv, int index, long otherwise) {
  return index < argc ? std::atol(argv[index]) : otherwise;
}

/// The microseconds that the current GPU's default stream takes for `work`.
template <class Work>
double microseconds(Work work) {
  cudaEvent_t start, stop;
  MUST(cudaEventCreate(&start));
  MUST(cudaEventCreate(&stop));
  MUST(cudaEventRecord(start));
  work();
  MUST(cudaEventRecord(stop));
  MUST(cudaEventSynchronize(stop));
  float milliseconds = 0;
  MUST(cudaEventElapsedTime(&milliseconds, start, stop));
  return 1000.0 * milliseconds;
}
