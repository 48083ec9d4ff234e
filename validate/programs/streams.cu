// Times the host link, queues of launches, kernels that share the GPU, and a copy-and-compute
// pipeline. Each line is a name and microseconds. The argument, if any, chooses one group.
#include <cuda_fp16.h>
#include <mma.h>

#include <cstring>
#include <string>

#include "program.cuh"

namespace wmma = nvcuda::wmma;

constexpr int kMiB = 1 << 20;
constexpr int kRepeats = 5;

__global__ void nothing() {}

__global__ void chain(float* out, int steps) {
  float value = threadIdx.x;
  for (int i = 0; i < steps; ++i) value = value * 0.5F + 1;
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

/// C = A * B^T, a warp to each 32 x 32 tile. B is square.
__global__ void product(const half* a, const half* b, half* c, int n) {
  const int row = blockIdx.y * 32;
  const int column = blockIdx.x * 128 + threadIdx.x / 32 * 32;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left[2];
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right[2];
  wmma::fragment<wmma::accumulator, 16, 16, 16, half> sums[4];
  for (auto& sum : sums) wmma::fill_fragment(sum, 0);
  for (int k = 0; k < n; k += 16) {
    for (int i = 0; i < 2; ++i) {
      wmma::load_matrix_sync(left[i], a + (row + 16 * i) * n + k, n);
      wmma::load_matrix_sync(right[i], b + (column + 16 * i) * n + k, n);
    }
    for (int i = 0; i < 4; ++i) wmma::mma_sync(sums[i], left[i / 2], right[i % 2], sums[i]);
  }
  for (int i = 0; i < 4; ++i) {
    wmma::store_matrix_sync(c + (row + i / 2 * 16) * n + column + i % 2 * 16, sums[i], n,
                            wmma::mem_row_major);
  }
}

cudaStream_t streams[4];
cudaEvent_t marker;
char *pinned, *pageable, *device;

/// `work` may use the first `count` streams.
template <class Work>
void report(const std::string& name, int count, Work work) {
  const auto join = [](cudaStream_t waiter, cudaStream_t awaited) {
    MUST(cudaEventRecord(marker, awaited));
    MUST(cudaStreamWaitEvent(waiter, marker));
  };
  const double time = microseconds(kRepeats, streams[0], [&] {
    for (int i = 1; i < count; ++i) join(streams[i], streams[0]);
    work();
    for (int i = 1; i < count; ++i) join(streams[0], streams[i]);
  });
  std::printf("%s %.2f\n", name.c_str(), time);
}

void copy(void* to, const void* from, size_t bytes, int stream = 0) {
  MUST(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, streams[stream]));
}

void time_copies() {
  for (const int kib : {4, 256, 2048, 32768}) {
    const size_t bytes = kib * 1024;
    const std::string size = "_" + std::to_string(kib) + "_kib";
    report("to_device" + size, 1, [&] { copy(device, pinned, bytes); });
    report("from_device" + size, 1, [&] { copy(pinned, device, bytes); });
    report("eight_to_device" + size, 1, [&] {
      for (int i = 0; i < 8; ++i) copy(device, pinned, bytes);
    });
    report("both_ways" + size, 2, [&] {
      copy(device, pinned, bytes);
      copy(pinned + bytes, device + bytes, bytes, 1);
    });
    report("pageable_to_device" + size, 1, [&] { copy(device, pageable, bytes); });
    report("pageable_from_device" + size, 1, [&] { copy(pageable, device, bytes); });
    report("within_device" + size, 1, [&] { copy(device + bytes, device, bytes); });
    report("fill" + size, 1, [&] { MUST(cudaMemsetAsync(device, 0, bytes, streams[0])); });
  }
}

void launch_chain(int blocks, int threads, int steps, int stream, int shared_bytes = 0) {
  chain<<<blocks, threads, shared_bytes, streams[stream]>>>(
      reinterpret_cast<float*>(device + stream * 4 * kMiB), steps);
}

void time_launches() {
  const auto launch_empty = [](int count) {
    for (int i = 0; i < count; ++i) nothing<<<1, 32, 0, streams[0]>>>();
  };
  report("no_work", 1, [] {});
  report("empty_kernel", 1, [&] { launch_empty(1); });
  report("empty_kernels_100", 1, [&] { launch_empty(100); });
  report("empty_kernels_and_waits_20", 1, [&] {
    for (int i = 0; i < 20; ++i) {
      launch_empty(1);
      MUST(cudaStreamSynchronize(streams[0]));
    }
  });
  report("chain", 1, [] { launch_chain(1, 32, 10000, 0); });
  report("chains_20", 1, [] {
    for (int i = 0; i < 20; ++i) launch_chain(1, 32, 10000, 0);
  });
  report("chains_and_events_20", 1, [] {
    static cudaEvent_t timed;
    if (timed == nullptr) MUST(cudaEventCreate(&timed));
    for (int i = 0; i < 20; ++i) {
      launch_chain(1, 32, 10000, 0);
      MUST(cudaEventRecord(timed, streams[0]));
    }
  });
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  MUST(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
  launch_empty(100);
  MUST(cudaStreamEndCapture(streams[0], &graph));
  MUST(cudaGraphInstantiate(&replay, graph));
  report("graph_of_100", 1, [&] { MUST(cudaGraphLaunch(replay, streams[0])); });
}

void time_sharing() {
  constexpr int kWholeSm = 200 << 10;
  MUST(cudaFuncSetAttribute(chain, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeSm));
  for (const int count : {1, 2, 4}) {
    const auto on_each = [&](const char* name, int blocks, int threads, int steps, int shared) {
      report(name + std::to_string(count), count, [&] {
        for (int i = 0; i < count; ++i) launch_chain(blocks, threads, steps, i, shared);
      });
    };
    on_each("few_blocks_on_streams_", 8, 32, 50000, 0);
    on_each("whole_sms_on_streams_", 50, 32, 50000, kWholeSm);
    on_each("busy_sms_on_streams_", 132, 512, 20000, 0);
  }
}

/// Multiplies eight panels of rows by one matrix, each copied in and its product copied out.
void time_pipeline() {
  constexpr int kPanels = 8, kRows = 2048, kSide = 1024;
  constexpr size_t kBytes = kRows * kSide * sizeof(half);
  const half* b = reinterpret_cast<half*>(device + 4 * kBytes);
  for (const int count : {1, 2}) {
    report("pipeline_on_streams_" + std::to_string(count), count, [&] {
      for (int panel = 0; panel < kPanels; ++panel) {
        const int stream = panel % count;
        half* a = reinterpret_cast<half*>(device + 2 * stream * kBytes);
        half* c = a + kRows * kSide;
        copy(a, pinned + panel * kBytes, kBytes, stream);
        product<<<dim3(kSide / 128, kRows / 32), 128, 0, streams[stream]>>>(a, b, c, kSide);
        copy(pinned + (kPanels + panel) * kBytes, c, kBytes, stream);
      }
    });
  }
  report("pipeline_kernel", 1, [&] {
    half* a = reinterpret_cast<half*>(device);
    product<<<dim3(kSide / 128, kRows / 32), 128, 0, streams[0]>>>(a, b, a + kRows * kSide, kSide);
  });
}

int main(int argc, char** argv) {
  constexpr size_t kBytes = 64 * kMiB;
  for (cudaStream_t& stream : streams) MUST(cudaStreamCreate(&stream));
  MUST(cudaEventCreateWithFlags(&marker, cudaEventDisableTiming));
  MUST(cudaMallocHost(&pinned, kBytes));
  pageable = static_cast<char*>(std::memset(std::malloc(kBytes), 1, kBytes));
  std::memset(pinned, 0, kBytes);
  device = device_array<char>(kBytes);
  MUST(cudaMemset(device, 0, kBytes));
  const std::string group = argc > 1 ? argv[1] : "";
  if (group.empty() || group == "copies") time_copies();
  if (group.empty() || group == "launches") time_launches();
  if (group.empty() || group == "sharing") time_sharing();
  if (group.empty() || group == "pipeline") time_pipeline();
}
