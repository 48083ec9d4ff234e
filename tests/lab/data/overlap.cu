// The schedules of kernels/lessons/schedules as a CUDA program. It prints the microseconds from the
// first call to the end of the synchronisation, as the median of its rounds.
//   overlap ROUNDS STREAMS      lessons/schedules/overlap
//   overlap ROUNDS 0 GRAPH      lessons/schedules/small-kernels
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "../../../kernels/lessons/copy.cu"

int main(int argc, char** argv) {
  constexpr int kFloats = 1 << 20, kChunks = 8, kChunk = kFloats / kChunks, kKernels = 20;
  const int rounds = std::atoi(argv[1]), used = std::atoi(argv[2]);
  const bool is_graph = argc > 3 && std::atoi(argv[3]) != 0;
  float *host_in, *host_out, *in, *out;
  cudaMallocHost(&host_in, 4 * kFloats);
  cudaMallocHost(&host_out, 4 * kFloats);
  cudaMalloc(&in, 4 * kFloats);
  cudaMalloc(&out, 4 * kFloats);
  std::fill_n(host_in, kFloats, 1.0f);
  cudaMemcpy(in, host_in, 4 * kFloats, cudaMemcpyHostToDevice);
  cudaStream_t streams[kChunks];
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

  const auto queue = [&] {
    for (int i = 0; used == 0 && i < kKernels; ++i) copy<<<16, 256, 0, streams[0]>>>(in, out, 1, 0);
    for (int i = 0; used != 0 && i < kChunks; ++i) {
      const cudaStream_t stream = streams[i % used];
      const int at = i * kChunk;
      cudaMemcpyAsync(in + at, host_in + at, 4 * kChunk, cudaMemcpyHostToDevice, stream);
      copy<<<kChunk / 1024, 1024, 0, stream>>>(in + at, out + at, 1, 0);
      cudaMemcpyAsync(host_out + at, out + at, 4 * kChunk, cudaMemcpyDeviceToHost, stream);
    }
  };
  cudaGraphExec_t instance;
  if (is_graph) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    queue();
    cudaStreamEndCapture(streams[0], &graph);
    cudaGraphInstantiate(&instance, graph);
  }
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    if (is_graph) {
      cudaGraphLaunch(instance, streams[0]);
    } else {
      queue();
    }
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
            .count());
  }
  std::sort(times.begin(), times.end());
  std::printf("%.1f\n", times[rounds / 2]);
}
