// Usage: benchmark M N K LAYOUT [ALGORITHMS [REPEATS]]
//        benchmark - [ALGORITHMS [REPEATS]] < lines of M N K LAYOUT
//
// Times f16 products through cuBLASLt, as PyTorch calls it for a row-major M x K by K x N. LAYOUT
// is NN, or TN if the second matrix is stored N x K, as a linear layer's weights are.
//
// For each of the library's best ALGORITHMS (default 1), it prints the microseconds of one launch
// in a graph of launches: the median of REPEATS (default 1), with rests between them to keep a real
// GPU below its power limit.
#include <cuda_fp16.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "lt_call.cuh"

namespace {

constexpr size_t kWorkspaceBytes = 32 << 20;

// Nearly normal values, as from torch.randn. A GPU multiplies zeros faster than real data.
__global__ void randomise(half2* pairs, size_t count) {
  const size_t index = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  uint64_t bits = (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  const auto normal = [](unsigned bytes) {
    return (int(__dp4a(bytes, 0x01010101u, 0u)) - 510) * 0.00677f;
  };
  if (index < count) pairs[index] = __floats2half2_rn(normal(bits), normal(bits >> 32));
}

struct Buffer {
  Buffer(size_t elements, bool is_random) {
    const size_t pairs = (elements + 1) / 2;
    cudaMalloc(&data, pairs * sizeof(half2));
    if (is_random) randomise<<<(pairs + 1023) / 1024, 1024>>>(data, pairs);
  }
  ~Buffer() { cudaFree(data); }

  half2* data = nullptr;
};

template <class Launch>
float time_launches(cudaStream_t stream, int launches, int repeats, Launch launch) {
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaEvent_t start, end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  launch();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < launches; ++i) launch();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph, 0);
  std::vector<float> times(repeats);
  for (float& milliseconds : times) {
    // The first run keeps the GPU busy while the host queues the second.
    cudaGraphLaunch(instance, stream);
    cudaEventRecord(start, stream);
    cudaGraphLaunch(instance, stream);
    cudaEventRecord(end, stream);
    cudaEventSynchronize(end);
    cudaEventElapsedTime(&milliseconds, start, end);
    if (repeats > 1)
      std::this_thread::sleep_for(std::chrono::duration<float, std::milli>(6 * milliseconds));
  }
  cudaGraphExecDestroy(instance);
  cudaGraphDestroy(graph);
  std::sort(times.begin(), times.end());
  return 1000 * times[repeats / 2] / launches;
}

bool benchmark(int m, int n, int k, const std::string& layout, int algorithms, int repeats) {
  static cublasLtHandle_t handle;
  static cudaStream_t stream;
  static void* workspace;
  if (handle == nullptr) {
    cublasLtCreate(&handle);
    cudaStreamCreate(&stream);
    cudaMalloc(&workspace, kWorkspaceBytes);
  }
  const bool is_transposed = layout == "TN";
  const Buffer weights(size_t(n) * k, true), inputs(size_t(m) * k, true),
      results(size_t(m) * n, false);
  LtCall call(CUBLAS_COMPUTE_32F, CUDA_R_32F, is_transposed, false);
  call.add_matrix(CUDA_R_16F, is_transposed ? k : n, is_transposed ? n : k, is_transposed ? k : n);
  call.add_matrix(CUDA_R_16F, k, m, k);
  call.add_matrix(CUDA_R_16F, n, m, n);
  call.add_matrix(CUDA_R_16F, n, m, n);
  // A graph lasts about half a millisecond on an H100, which hides the cost of starting it.
  const int launches = int(std::clamp(2e11 / (1.0 * std::max(m, 128) * n * k), 1.0, 100.0));
  bool succeeded = true;
  const std::vector<cublasLtMatmulAlgo_t> found =
      call.algorithms(handle, algorithms, kWorkspaceBytes);
  for (const cublasLtMatmulAlgo_t& algorithm : found) {
    const float one = 1, zero = 0;
    const float microseconds = time_launches(stream, launches, repeats, [&] {
      succeeded &= cublasLtMatmul(handle, call.operation, &one, weights.data, call.layouts[0],
                                  inputs.data, call.layouts[1], &zero, results.data,
                                  call.layouts[2], results.data, call.layouts[3], &algorithm,
                                  workspace, kWorkspaceBytes, stream) == CUBLAS_STATUS_SUCCESS;
    });
    std::printf("%d %d %d %s %s %.2f\n", m, n, k, layout.c_str(), name_of(algorithm).c_str(),
                microseconds);
    std::fflush(stdout);
  }
  return succeeded && !found.empty() && cudaDeviceSynchronize() == cudaSuccess;
}

}  // namespace

int main(int count, char** words) {
  const bool reads_shapes = count > 1 && words[1] == std::string("-");
  const int first_option = reads_shapes ? 2 : 5;
  if (count < first_option) {
    std::fputs("usage: benchmark M N K NN|TN [ALGORITHMS [REPEATS]]\n", stderr);
    return 2;
  }
  const auto option = [&](int i) {
    return count > first_option + i ? std::max(1, std::atoi(words[first_option + i])) : 1;
  };
  if (!reads_shapes) {
    return !benchmark(std::atoi(words[1]), std::atoi(words[2]), std::atoi(words[3]), words[4],
                      option(0), option(1));
  }
  std::string layout;
  for (int m, n, k; std::cin >> m >> n >> k >> layout;)
    if (!benchmark(m, n, k, layout, option(0), option(1))) return 1;
}
