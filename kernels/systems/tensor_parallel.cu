// A tensor-parallel HGEMM, as in the second half of a transformer's feed-forward layer. Each GPU
// has one slice of K and computes a partial product. An all-reduce then gives every GPU the sum:
// GPU g adds up the g-th part of all partial products by peer loads, and copies that part to the
// others. Usage: tensor_parallel [M] [N] [K]
#include <cublas_v2.h>
#include <cuda_fp16.h>

#include <vector>

#include "common.cuh"

constexpr int kMaxGpus = 16, kThreads = 256, kVector = 8;

struct alignas(16) Vector {
  __half values[kVector];
};
struct Partials {
  const Vector* of_gpu[kMaxGpus];
};

__global__ void reduce(Partials partials, int gpus, size_t first, Vector* sums) {
  const size_t i = first + blockIdx.x * kThreads + threadIdx.x;
  float sum[kVector] = {};
  for (int gpu = 0; gpu < gpus; ++gpu) {
    const Vector part = partials.of_gpu[gpu][i];
    for (int j = 0; j < kVector; ++j) sum[j] += __half2float(part.values[j]);
  }
  Vector rounded;
  for (int j = 0; j < kVector; ++j) rounded.values[j] = sum[j];
  sums[i] = rounded;
}

/// Small whole numbers, whose sums are exact in f16.
int element(size_t row, size_t column) {
  return (row * 7919 + column * column * 31 + row * column) % 257 % 3 - 1;
}

/// Rows `first` to `first + rows` of a matrix, column-major.
__half* upload(size_t first, size_t rows, size_t columns, size_t seed) {
  std::vector<__half> host(rows * columns);
  for (size_t column = 0; column < columns; ++column) {
    for (size_t row = 0; row < rows; ++row)
      host[column * rows + row] = element(first + row, seed + column);
  }
  __half* device;
  MUST(cudaMalloc(&device, 2 * host.size()));
  MUST(cudaMemcpy(device, host.data(), 2 * host.size(), cudaMemcpyHostToDevice));
  return device;
}

struct Gpu {
  cublasHandle_t blas;
  __half *a, *b, *partial, *c;
  cudaEvent_t has_product, has_sent;
};

int main(int argc, char** argv) {
  const size_t m = number_argument(argc, argv, 1, 512), n = number_argument(argc, argv, 2, 512),
               k = number_argument(argc, argv, 3, 512);
  int count = 0;
  MUST(cudaGetDeviceCount(&count));
  MUST(k % (8 * count) != 0 || m * n % (count * kThreads * kVector) != 0);
  const size_t depth = k / count, part = m * n / count;
  std::vector<Gpu> gpus(count);
  Partials partials{};
  const auto on_each = [&](auto work) {
    for (int g = 0; g < count; ++g) {
      MUST(cudaSetDevice(g));
      work(g, gpus[g]);
    }
    MUST(cudaSetDevice(0));
  };
  on_each([&](int g, Gpu& gpu) {
    MUST(cublasCreate(&gpu.blas));
    gpu.a = upload(g * depth, depth, m, 0);
    gpu.b = upload(g * depth, depth, n, m);
    for (__half** result : {&gpu.partial, &gpu.c}) MUST(cudaMalloc(result, 2 * m * n));
    partials.of_gpu[g] = reinterpret_cast<Vector*>(gpu.partial);
    for (cudaEvent_t* event : {&gpu.has_product, &gpu.has_sent})
      MUST(cudaEventCreateWithFlags(event, cudaEventDisableTiming));
    for (int peer = 0; peer < count; ++peer) {
      if (peer != g) MUST(cudaDeviceEnablePeerAccess(peer, 0));
    }
  });

  const double time = microseconds([&] {
    on_each([&](int, Gpu& gpu) {
      const float one = 1, zero = 0;
      MUST(cublasGemmEx(gpu.blas, CUBLAS_OP_T, CUBLAS_OP_N, m, n, depth, &one, gpu.a, CUDA_R_16F,
                        depth, gpu.b, CUDA_R_16F, depth, &zero, count > 1 ? gpu.partial : gpu.c,
                        CUDA_R_16F, m, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
      MUST(cudaEventRecord(gpu.has_product));
    });
    if (count == 1) return;
    on_each([&](int g, Gpu& gpu) {
      for (const Gpu& other : gpus) MUST(cudaStreamWaitEvent(0, other.has_product));
      reduce<<<part / kVector / kThreads, kThreads>>>(partials, count, g * part / kVector,
                                                      reinterpret_cast<Vector*>(gpu.c));
      for (int step = 1; step < count; ++step) {
        const int peer = (g + step) % count;
        MUST(cudaMemcpyPeerAsync(gpus[peer].c + g * part, peer, gpu.c + g * part, g, 2 * part));
      }
      MUST(cudaEventRecord(gpu.has_sent));
    });
    for (const Gpu& gpu : gpus) MUST(cudaStreamWaitEvent(0, gpu.has_sent));
  });

  size_t wrong = 0;
  std::vector<__half> c(m * n);
  on_each([&](int, Gpu& gpu) {
    MUST(cudaMemcpy(c.data(), gpu.c, 2 * m * n, cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < m * n; i += m * n / 509) {
      int sum = 0;
      for (size_t step = 0; step < k; ++step)
        sum += element(step, i % m) * element(step, m + i / m);
      wrong += __half2float(c[i]) != sum;
    }
  });
  std::printf("time_us %.1f\nwrong_elements %zu\n", time, wrong);
}
