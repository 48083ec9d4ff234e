// A whole program, for the keys that no single launch meets. It prints all that it can see of them.
#include <cstdio>
#include <vector>

__global__ void count(int* counter) {
  for (int i = 0; i < 16; ++i) atomicAdd(counter, atomicAdd(counter, 1));
}

int main() {
  constexpr size_t kBytes = 1 << 20;
  char *pinned = nullptr, *device = nullptr;
  std::vector<char> pageable(kBytes);
  cudaMallocHost(&pinned, 2 * kBytes);
  cudaMalloc(&device, 2 * kBytes);
  cudaStream_t up, down;
  cudaStreamCreate(&up);
  cudaStreamCreate(&down);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);

  cudaEventRecord(start);
  cudaMemcpy(device, pinned, kBytes, cudaMemcpyHostToDevice);
  cudaMemcpy(pinned, device, kBytes, cudaMemcpyDeviceToHost);
  cudaMemcpy(device, pageable.data(), kBytes, cudaMemcpyHostToDevice);
  cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyHostToDevice, up);
  cudaMemcpyAsync(pinned + kBytes, device + kBytes, kBytes, cudaMemcpyDeviceToHost, down);
  cudaDeviceSynchronize();

  cudaGraph_t graph;
  cudaGraphExec_t fill;
  cudaStreamBeginCapture(up, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(device, 0, 4, up);
  cudaStreamEndCapture(up, &graph);
  cudaGraphInstantiate(&fill, graph);
  cudaGraphLaunch(fill, up);
  count<<<1, 1>>>(reinterpret_cast<int*>(device));
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);

  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  size_t free = 0, total = 0;
  cudaMemGetInfo(&free, &total);
  std::printf("%.9g %zu\n", milliseconds, free);
}
