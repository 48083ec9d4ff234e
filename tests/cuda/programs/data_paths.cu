// Kernels whose paths depend on data in different ways. Each argument launches the kernel of that
// name, after `fill`. The program then prints the first value of its buffer.
#include <cstdio>
#include <string>

constexpr int kThreads = 256;

#ifdef LARGE
__device__ char ballast[600'000] = {7};
#else
__device__ char ballast[1] = {7};
#endif

__global__ void fill(float* x) { x[threadIdx.x] = ballast[0] + threadIdx.x; }

// Division has a slow path, which zeros would take.
__global__ void silu(float* x) {
  float values[4];
  for (int i = 0; i < 4; ++i) values[i] = x[threadIdx.x % 64 + 64 * i];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 4; ++i) sum += values[i] / (1 + __expf(-values[i]));
  x[threadIdx.x] = sum;
}

__global__ void iterate(float* x) {
  float value = x[threadIdx.x];
  while (value < 1000) value = value * 1.1f + 1;
  x[threadIdx.x] = value;
}

__global__ void gather(float* x) {
  const float value = x[static_cast<int>(x[threadIdx.x] * 32) % kThreads];
  __syncthreads();
  x[threadIdx.x] = value;
}

// As PyTorch's random numbers do, it reads a count from memory only if it is given the address.
__global__ void repeat(float* x, const int* count) {
  const int times = count != nullptr ? *count : 20;
  for (int i = 0; i < times; ++i) x[threadIdx.x] = x[threadIdx.x] * 0.5f + i;
}

int main(int argc, char** argv) {
  float* x = nullptr;
  cudaMalloc(&x, kThreads * sizeof(float));
  fill<<<1, kThreads>>>(x);
  for (int i = 1; i < argc; ++i) {
    const std::string name = argv[i];
    if (name == "silu") silu<<<1, kThreads>>>(x);
    if (name == "iterate") iterate<<<1, kThreads>>>(x);
    if (name == "gather") gather<<<1, kThreads>>>(x);
    if (name == "repeat") repeat<<<1, kThreads>>>(x, nullptr);
  }
  float first = 0;
  cudaMemcpy(&first, x, sizeof first, cudaMemcpyDeviceToHost);
  std::printf("%.0f\n", first);
}
