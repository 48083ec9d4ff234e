// Kernels and streams that wait for the host. The argument names a case, which prints its result.
#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <thread>

__global__ void hold(volatile int* go) {
  while (*go == 0) {
  }
}
__global__ void hold_by_atomic(int* go) {
  while (atomicAdd_system(go, 0) == 0) __nanosleep(100);
}
__global__ void add(int* sum, int number) { *sum += number; }
__global__ void set(volatile int* flag) { *flag = 1; }
/// A loop that reads a flag often, but ends by itself.
__global__ void glance(volatile int* flag, int* sum) {
  for (int i = 0; i < 500; ++i) *sum += *flag + 1;
}
/// Answers each request, words[0], with its square in words[1].
__global__ void serve(volatile int* words, int requests) {
  for (int request = 1; request <= requests; ++request) {
    while (words[0] != request) {
    }
    words[1] = request * request;
    __threadfence_system();
  }
}

int* sum;
volatile int* flag;
cudaStream_t first, second;

void print_result() {
  const cudaError_t error = cudaDeviceSynchronize();
  int value = -1;
  cudaMemcpy(&value, sum, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%s %d\n", cudaGetErrorName(error), value);
}

/// Queues ten kernels between two events, behind a latch or not.
void time_kernels(bool has_latch) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  *flag = 0;
  if (has_latch) hold<<<1, 1, 0, first>>>(flag);
  cudaEventRecord(start, first);
  for (int i = 0; i < 10; ++i) add<<<1, 1, 0, first>>>(sum, 1);
  cudaEventRecord(stop, first);
  if (has_latch) std::printf("%s ", cudaGetErrorName(cudaEventQuery(start)));
  *flag = 1;
  cudaEventSynchronize(stop);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  std::printf("%.0f\n", milliseconds * 1000);
}

void converse(volatile int* on_host, int* on_device) {
  serve<<<1, 1>>>(on_device, 5);
  for (int request = 1; request <= 5; ++request) {
    on_host[0] = request;
    while (on_host[1] != request * request) usleep(100);
    std::printf("%d ", on_host[1]);
  }
}

/// Holds the first stream, queues an addition behind the kernel, and lets `release` set the flag.
template <class Release>
void hold_until(volatile int* go, Release release) {
  hold<<<2, 64, 0, first>>>(go);
  add<<<1, 1, 0, first>>>(sum, 7);
  release();
}

void wait_for_values(bool is_released) {
  const auto words = reinterpret_cast<CUdeviceptr>(flag);
  cuStreamWaitValue32(first, words, 5, CU_STREAM_WAIT_VALUE_GEQ);
  add<<<1, 1, 0, first>>>(sum, 7);
  cuStreamWriteValue64(first, words + 8, 9ULL << 32, 0);
  flag[0] = 4;
  std::printf("%s ", cudaGetErrorName(cudaStreamQuery(first)));
  if (!is_released) return;
  flag[0] = 6;
  while (flag[3] != 9) usleep(100);
}

void run(const std::string& name) {
  static int ordinary[1024];
  int *words, *plain_flag = const_cast<int*>(flag);
  if (name == "latch") {
    for (const bool has_latch : {false, true, true}) time_kernels(has_latch);
  } else if (name == "atomic") {
    hold_by_atomic<<<1, 32>>>(plain_flag);
    *flag = 1;
  } else if (name == "conversation") {
    converse(flag, plain_flag);
  } else if (name == "registered") {
    cudaHostRegister(ordinary, sizeof ordinary, cudaHostRegisterMapped);
    cudaHostGetDevicePointer(&words, ordinary, 0);
    converse(ordinary, words);
  } else if (name == "managed") {
    cudaMallocManaged(&words, 4);
    hold<<<1, 1>>>(words);
    *words = 1;
  } else if (name == "thread") {
    hold_until(flag, [] { std::thread([] { usleep(100000), *flag = 1; }).detach(); });
  } else if (name == "thread-with-call") {
    hold_until(
        flag, [] { std::thread([] { usleep(100000), set<<<1, 1, 0, second>>>(flag); }).detach(); });
  } else if (name == "pageable") {
    int number = 5;
    hold_until(flag, [&] { cudaMemcpyAsync(sum, &number, 4, cudaMemcpyHostToDevice, first); });
    *static_cast<volatile int*>(&number) = 6;
    *flag = 1;
  } else if (name == "function") {
    hold_until(flag, [] {
      cudaLaunchHostFunc(
          second, [](void*) { *flag = 1; }, nullptr);
    });
  } else if (name == "kernel") {
    hold_until(flag, [] { set<<<1, 1, 0, second>>>(flag); });
  } else if (name == "copy") {
    cudaMalloc(&words, 4);
    cudaMemset(words, 0, 4);
    hold<<<1, 1, 0, first>>>(words);
    *flag = 1;
    cudaMemcpyAsync(words, plain_flag, 4, cudaMemcpyHostToDevice, second);
  } else if (name == "graph") {
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    hold_until(flag, [&] { cudaStreamEndCapture(first, &graph); });
    cudaGraphInstantiate(&instance, graph);
    for (int i = 0; i < 2; ++i) cudaGraphLaunch(instance, first);
    *flag = 1;
  } else if (name == "free") {
    int* other;
    cudaMallocAsync(&other, 4, second);
    cudaMallocAsync(&words, 4, first);
    hold_until(flag, [&] {
      cudaMemsetAsync(words, 1, 4, first);
      cudaMemcpyAsync(sum, words, 1, cudaMemcpyDeviceToDevice, first);
      cudaFreeAsync(words, first);
      cudaFreeAsync(other, second);
      *flag = 1;
    });
  } else if (name == "finite") {
    glance<<<1, 1>>>(flag, sum);
  } else if (name == "value" || name == "value-hang") {
    wait_for_values(name == "value");
  } else if (name == "hang") {
    hold<<<1, 1>>>(flag);
    add<<<1, 1>>>(sum, 7);
  } else if (name == "exit") {
    hold<<<1, 1>>>(flag);
    _exit(0);
  }
  print_result();
}

int main(int, char** argv) {
  int* pinned;
  cudaMallocHost(&pinned, 16);
  flag = pinned;
  for (int i = 0; i < 4; ++i) flag[i] = 0;
  cudaMalloc(&sum, sizeof *sum);
  cudaMemset(sum, 0, sizeof *sum);
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  run(argv[1]);
}
