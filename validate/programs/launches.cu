// A small benchmark for `hgemmsim validate -- PROGRAM`: kernels of its own, in a stream and in a
// graph. With -DWITH_CUBLAS and -lcublas it also multiplies with cuBLAS. Its argument, if any, is
// its exit status.
#include "program.cuh"
#ifdef WITH_CUBLAS
#include <cublas_v2.h>
#endif

constexpr int kSize = 128, kTile = 16;

__global__ void fill(float* values, int period) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = i % period - period / 2;
}

/// C = A * B, of square matrices in row-major order.
template <int Tile>
__global__ void multiply(const float* a, const float* b, float* c, int size) {
  __shared__ float a_tile[Tile][Tile], b_tile[Tile][Tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * Tile + y, column = blockIdx.x * Tile + x;
  float sum = 0;
  for (int first = 0; first < size; first += Tile) {
    a_tile[y][x] = a[row * size + first + x];
    b_tile[y][x] = b[(first + y) * size + column];
    __syncthreads();
    for (int k = 0; k < Tile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * size + column] = sum;
}

__global__ void halve(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] /= 2; }

void print_sum(const char* name, const float* matrix) {
  std::vector<float> values(kSize * kSize);
  MUST(cudaMemcpy(values.data(), matrix, values.size() * sizeof(float), cudaMemcpyDeviceToHost));
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i) sum += values[i] * (i % 13);
  std::printf("\"%s\" sums to %.2f\n", name, sum);
}

int main(int argc, char** argv) {
  constexpr int kElements = kSize * kSize, kThreads = 256, kBlocks = kElements / kThreads;
  float *a = device_array<float>(kElements), *b = device_array<float>(kElements);
  float* c = device_array<float>(kElements);
  fill<<<kBlocks, kThreads>>>(a, 7);
  fill<<<kBlocks, kThreads>>>(b, 5);
  for (int i = 0; i < 3; ++i)
    multiply<kTile><<<dim3(kSize / kTile, kSize / kTile), dim3(kTile, kTile)>>>(a, b, c, kSize);
  print_sum("the product", c);

#ifdef WITH_CUBLAS
  cublasHandle_t blas;
  cublasCreate(&blas);
  const float one = 1, zero = 0;
  for (int i = 0; i < 2; ++i) {
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kSize, kSize, kSize, &one, b, kSize, a, kSize,
                &zero, c, kSize);
  }
  print_sum("cuBLAS's product", c);
  // A small product with a long K, which cuBLAS splits.
  cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, 4, 4, kElements / 4, &one, b, kElements / 4, a,
              kElements / 4, &zero, c, 4);
  print_sum("the long product", c);
#endif

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  halve<<<kBlocks, kThreads, 0, stream>>>(c);
  MUST(cudaStreamEndCapture(stream, &graph));
  MUST(cudaGraphInstantiate(&instance, graph));
  for (int i = 0; i < 2; ++i) MUST(cudaGraphLaunch(instance, stream));
  print_sum("a quarter", c);
  return argc > 1 ? std::atoi(argv[1]) : 0;
}
