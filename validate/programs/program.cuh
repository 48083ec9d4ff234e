// What the whole programs of this folder share. They run on a real GPU and under `hgemmsim exec`.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define MUST(call)                                                                  \
  do {                                                                              \
    if (const cudaError_t error = (call); error != cudaSuccess) {                   \
      std::printf("line %d: %s: %s\n", __LINE__, #call, cudaGetErrorString(error)); \
      std::exit(1);                                                                 \
    }                                                                               \
  } while (false)

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) show(#__VA_ARGS__, (__VA_ARGS__, cudaGetLastError()))

inline void show(const char* what, long long value) {
  std::printf("%s = %lld\n", what, value);
  cudaGetLastError();
}

template <class T>
T* device_array(size_t count) {
  T* array = nullptr;
  MUST(cudaMalloc(&array, count * sizeof(T)));
  return array;
}

/// The median microseconds between two events that `work` lies between.
template <class Work>
double microseconds(int repeats, cudaStream_t stream, Work work) {
  cudaEvent_t start, stop;
  MUST(cudaEventCreate(&start));
  MUST(cudaEventCreate(&stop));
  std::vector<float> times(repeats);
  for (float& time : times) {
    MUST(cudaEventRecord(start, stream));
    work();
    MUST(cudaEventRecord(stop, stream));
    MUST(cudaEventSynchronize(stop));
    MUST(cudaEventElapsedTime(&time, start, stop));
  }
  MUST(cudaGetLastError());
  std::sort(times.begin(), times.end());
  return 1000.0 * times[repeats / 2];
}
