// A whole program, for the keys that no single launch meets.
#include <cstdio>
#include <vector>

__global__ void count(int* counter) {
  for (int i = 0; i < 16; ++i) atomicAdd(counter, atomicAdd(counter, 1));
}

__global__ void gather(int* pages) { pages[threadIdx.x * 16384] = 1; }

/// Page faults, a load from the host's memory, and a copy and a load from another GPU.
void use_other_memory(char* device) {
  constexpr size_t kBytes = 4 << 20;
  int *managed = nullptr, *peers = nullptr;
  cudaMallocManaged(&managed, kBytes);
  for (size_t i = 0; i < kBytes / sizeof(int); i += 1024) managed[i] = 0;
  gather<<<1, 17>>>(managed);
  cudaMemAdvise(managed, kBytes, cudaMemAdviseSetPreferredLocation, {cudaMemLocationTypeHost, 0});
  count<<<1, 1>>>(managed + kBytes / sizeof(int) - 1);
  cudaSetDevice(1);
  cudaMalloc(&peers, 4096);
  cudaSetDevice(0);
  cudaDeviceEnablePeerAccess(1, 0);
  cudaMemcpyPeer(peers, 1, device, 0, 4096);
  count<<<1, 1>>>(peers);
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
  use_other_memory(device);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);

  size_t free = 0, total = 0;
  cudaMemGetInfo(&free, &total);
  std::printf("%zu\n", free);
}
