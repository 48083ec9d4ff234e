// Like calls.cu, for the state that CUDA keeps: device attributes, flags, limits, contexts, entry
// points, captures and graph memory. With an argument it makes a kernel fault in that way instead.
#include <cooperative_groups.h>
#include <cuda.h>

#include <string>
#include <thread>

#include "program.cuh"

__global__ void store(int* to, int value) { *to = value; }
__global__ void copy_word(int* to, const int* from) { *to = *from; }
__global__ void meet(int* out) {
  cooperative_groups::this_grid().sync();
  *out = 1;
}
__global__ void can_meet(int* out) { *out = cooperative_groups::this_grid().is_valid(); }
__global__ void __launch_bounds__(32, 1, 2) at_most_2(int* out) { *out = 1; }
__global__ void __cluster_dims__() needs_cluster(int* out) { *out = 1; }
__device__ __noinline__ int descend(int depth, volatile int* above) {
  volatile int frame[8];
  frame[depth & 7] = depth;
  return depth == 0 ? 0 : descend(depth - 1, frame) + frame[depth & 7] + above[(depth + 1) & 7] * 0;
}
__global__ void recurse(int* out, int depth) { *out = descend(depth, out); }

int* data;
cudaStream_t stream, other;

int fetch(const int* from = data) {
  int value = -1;
  cudaMemcpy(&value, from, sizeof value, cudaMemcpyDefault);
  return value;
}

void ask_for_attributes() {
  int value = 0;
  for (const int attribute : {75, 76, 108, 109, 115, 126}) {
    cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(attribute), 0);
    std::printf("attribute %d = %d\n", attribute, value);
  }
  cudaDeviceProp p;
  cudaGetDeviceProperties(&p, 0);
  SHOW(p.persistingL2CacheMaxSize);
  SHOW(p.accessPolicyMaxWindowSize);
  cudaStreamAttrValue window{};
  window.accessPolicyWindow = {data, 4096, 1, cudaAccessPropertyPersisting,
                               cudaAccessPropertyStreaming};
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &window));
  window.accessPolicyWindow.num_bytes = p.accessPolicyMaxWindowSize + size_t{1};
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &window));
  window.accessPolicyWindow.num_bytes = 0;
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &window));
  SHOW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, p.persistingL2CacheMaxSize));
  SHOW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, size_t{1} << 30));
  SHOW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0));
}

void set_flags() {
  unsigned flags = 0;
  int active = 0;
  SHOW((cudaGetDeviceFlags(&flags), flags));
  SHOW((cuCtxGetFlags(&flags), flags));
  SHOW((cuDevicePrimaryCtxGetState(0, &flags, &active), 10 * flags + active));
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  SHOW((cudaGetDeviceFlags(&flags), flags));
  SHOW((cuCtxGetFlags(&flags), flags));
  SHOW((cuDevicePrimaryCtxGetState(0, &flags, &active), flags));
  SHOW(cudaSetDeviceFlags(3));
  SHOW(cudaSetDeviceFlags(0x1000));
  SHOW(cudaSetDeviceFlags(cudaDeviceMapHost));
  SHOW((cuCtxGetFlags(&flags), flags));
  SHOW(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
  SHOW((cudaGetDeviceFlags(&flags), flags));
  SHOW(cuDevicePrimaryCtxSetFlags(0, 0x1000));
  SHOW(cudaSetDeviceFlags(0));
  SHOW(cudaDeviceSetCacheConfig(static_cast<cudaFuncCache>(9)));
  SHOW(cudaFuncSetCacheConfig(store, static_cast<cudaFuncCache>(9)));

  cudaEvent_t event;
  SHOW(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventBlockingSync));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming));
  SHOW(cuEventCreate(&event, CU_EVENT_INTERPROCESS));
  SHOW(cudaEventCreate(&event));
  SHOW(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  SHOW(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
  void* block = nullptr;
  SHOW(cudaHostAlloc(&block, 64, 8));
  SHOW(cudaHostAlloc(&block, 64, cudaHostAllocPortable | cudaHostAllocMapped));
  SHOW(cudaHostRegister(std::aligned_alloc(4096, 4096), 4096, 16));
}

void limit_the_stack() {
  size_t bytes = 0;
  LAUNCH(recurse<<<1, 1>>>(data, 5));
  SHOW(fetch());
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 2001));
  SHOW((cudaDeviceGetLimit(&bytes, cudaLimitStackSize), bytes));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 16384));
  LAUNCH(recurse<<<1, 1>>>(data, 100));
  SHOW(fetch());
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
  SHOW(cudaDeviceSetLimit(static_cast<cudaLimit>(99), 1));
  SHOW(cudaDeviceGetLimit(&bytes, static_cast<cudaLimit>(99)));
}

void launch_cooperatively() {
  void* arguments[] = {&data};
  SHOW((can_meet<<<2, 32>>>(data), fetch()));
  SHOW((cudaLaunchCooperativeKernel(can_meet, 2, 32, arguments), fetch()));
  SHOW((cudaLaunchCooperativeKernel(meet, 2, 32, arguments), cudaDeviceSynchronize()));
  cudaLaunchAttribute attribute{cudaLaunchAttributeCooperative};
  attribute.val.cooperative = 1;
  const cudaLaunchConfig_t config{2, 32, 0, nullptr, &attribute, 1};
  SHOW((cudaLaunchKernelEx(&config, meet, data), cudaDeviceSynchronize()));
  CUfunction function;
  cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(meet));
  SHOW(cuLaunchCooperativeKernel(function, 2, 1, 1, 32, 1, 1, 0, nullptr, arguments));
  SHOW(cuLaunchCooperativeKernel(function, 100000, 1, 1, 32, 1, 1, 0, nullptr, arguments));
  SHOW(cudaDeviceSynchronize());
}

void launch_clusters() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  const cudaLaunchConfig_t config{8, 32, 0, nullptr, &attribute, 1};
  const auto launch = [&](auto kernel, unsigned size) {
    attribute.val.clusterDim = {size, 1, 1};
    return cudaLaunchKernelEx(&config, kernel, data);
  };
  int count = 0;
  cudaFuncAttributes f;
  SHOW(launch(at_most_2, 4));
  SHOW(launch(at_most_2, 2));
  SHOW((cudaOccupancyMaxPotentialClusterSize(&count, at_most_2, &config), count));
  LAUNCH(at_most_2<<<2, 32>>>(data));
  LAUNCH(needs_cluster<<<2, 32>>>(data));
  SHOW(launch(needs_cluster, 1));
  SHOW(launch(needs_cluster, 2));
  SHOW((cudaFuncGetAttributes(&f, needs_cluster), f.clusterDimMustBeSet));
}

void find_entry_points() {
  const std::pair<const char*, int> requests[] = {{"cuMemAlloc", 99000},
                                                  {"cuMemAlloc", 13000},
                                                  {"cuMemAlloc", 1000},
                                                  {"cuMemAlloc_v2", 13000},
                                                  {"cuLaunchKernelEx", 11000},
                                                  {"cuLaunchKernelEx", 11060},
                                                  {"cuTensorMapEncodeTiled", 11000},
                                                  {"cuTensorMapEncodeTiled", 12000},
                                                  {"cuGraphInstantiate", 11000},
                                                  {"cudaMalloc", 13000}};
  for (const auto& [name, version] : requests) {
    void* found = nullptr;
    auto status = static_cast<cudaDriverEntryPointQueryResult>(3);
    int error = cudaGetDriverEntryPointByVersion(name, &found, version, 0, &status);
    std::printf("%s %d: runtime %d %d %d", name, version, error, status, found != nullptr);
    found = nullptr;
    auto result = static_cast<CUdriverProcAddressQueryResult>(3);
    error = cuGetProcAddress(name, &found, version, 0, &result);
    std::printf(", driver %d %d %d\n", error, result, found != nullptr);
  }
  void* found = nullptr;
  SHOW(cudaGetDriverEntryPointByVersion("cuInit", &found, 12000, 8));
  SHOW(cuGetProcAddress("cuInit", &found, 12000, 8, nullptr));
}

CUcontext current() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

void use_contexts() {
  const CUcontext primary = current();
  CUcontext context = nullptr, made = nullptr;
  CUdeviceptr block = 0;
  CUdevice device;
  CUstream queue;
  CUevent event;
  CUmodule module;
  size_t bytes = 0;
  unsigned flags = 0;
  const auto address = reinterpret_cast<CUdeviceptr>(data);
  SHOW((cuDevicePrimaryCtxRetain(&context, 0), context == primary));
  SHOW((cuCtxPopCurrent(&context), context == primary));
  SHOW(current() == nullptr);
  SHOW(cuCtxPopCurrent(&context));
  SHOW(cuCtxGetDevice(&device));
  SHOW(cuCtxGetFlags(&flags));
  SHOW(cuCtxSynchronize());
  SHOW(cuCtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE));
  SHOW(cuMemAlloc(&block, 64));
  SHOW(cuMemGetInfo(&bytes, &bytes));
  SHOW(cuMemsetD8(address, 0, 4));
  SHOW(cuMemcpyDtoH(&flags, address, 4));
  SHOW(cuMemsetD8Async(address, 0, 4, stream));
  SHOW(cuStreamCreate(&queue, 0));
  SHOW(cuStreamSynchronize(nullptr));
  SHOW(cuStreamSynchronize(stream));
  SHOW(cuEventCreate(&event, 0));
  SHOW(cuModuleLoadData(&module, ".version 8.0\n.target sm_75\n.address_size 64\n"));
  SHOW(cuCtxPushCurrent(nullptr));
  SHOW((cudaGetDevice(&device), current() == nullptr));
  SHOW((cudaFree(nullptr), current() == primary));
  SHOW((cuCtxSetCurrent(nullptr), current() == nullptr));
  SHOW((cudaSetDevice(0), current() == primary));
  std::thread([&] {
    SHOW(current() == nullptr);
    SHOW(cuMemAlloc(&block, 64));
    SHOW((cudaDeviceSynchronize(), current() == primary));
  }).join();

  SHOW(cuCtxCreate(&made, nullptr, 0, 99));
  SHOW(cuCtxCreate(&made, nullptr, CU_CTX_SCHED_YIELD, 0));
  SHOW(made != primary && current() == made);
  SHOW((cuCtxGetFlags(&flags), flags));
  SHOW((cuCtxPushCurrent(primary), current() == primary));
  SHOW((cuCtxPopCurrent(nullptr), current() == made));
  SHOW((cuCtxDestroy(made), current() == primary));
  SHOW(cuCtxDestroy(nullptr));
  SHOW(cuDevicePrimaryCtxRelease(0));
}

void use_graph_memory() {
  cudaStreamCaptureStatus status;
  cudaGraph_t graph, clone;
  cudaGraphExec_t instance, second;
  cudaGraphNode_t nodes[8];
  size_t count = 8;
  int* block = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  SHOW(cudaStreamIsCapturing(cudaStreamLegacy, &status));
  SHOW(cudaStreamGetCaptureInfo(cudaStreamLegacy, &status));
  SHOW(cudaStreamIsCapturing(cudaStreamPerThread, &status));
  SHOW((cudaStreamIsCapturing(stream, &status), status));
  SHOW(cudaMallocAsync(&block, 64, stream));
  store<<<1, 1, 0, stream>>>(block, 7);
  copy_word<<<1, 1, 0, stream>>>(data, block);
  SHOW(cudaFreeAsync(block, stream));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW((cudaGraphGetNodes(graph, nodes, &count), count));
  for (size_t i = 0; i < count; ++i) {
    cudaGraphNodeType type;
    SHOW((cudaGraphNodeGetType(nodes[i], &type), type));
  }
  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphInstantiate(&instance, graph));
  SHOW(cudaGraphInstantiate(&second, graph));
  SHOW(cudaGraphLaunch(instance, stream));
  SHOW(cudaGraphLaunch(instance, stream));
  SHOW(fetch());

  // This graph leaves its allocation to the program.
  cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal);
  SHOW(cudaStreamIsCapturing(cudaStreamLegacy, &status));
  cudaMallocAsync(&block, 64, other);
  store<<<1, 1, 0, other>>>(block, 9);
  SHOW(cudaStreamEndCapture(other, &graph));
  SHOW(cudaGraphInstantiate(&instance, graph));
  SHOW(cudaGraphLaunch(instance, stream));
  SHOW(fetch(block));
  SHOW(cudaGraphLaunch(instance, stream));
  SHOW(cudaFreeAsync(block, stream));
  SHOW(cudaGraphLaunch(instance, stream));
  SHOW(cudaFree(block));
  SHOW(cudaGraphExecDestroy(instance));
  SHOW(cudaGraphInstantiate(&instance, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  SHOW(cudaGraphLaunch(instance, stream));
  SHOW(cudaGraphLaunch(instance, stream));
  SHOW(fetch(block));

  cudaMallocAsync(&block, 64, stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  SHOW(cudaFreeAsync(block, stream));
  SHOW(cudaStreamEndCapture(stream, &graph));
}

void name_driver_errors() {
  for (int code = 0; code < 1000; ++code) {
    const char* name = nullptr;
    if (cuGetErrorName(static_cast<CUresult>(code), &name) == CUDA_SUCCESS)
      std::printf("%d %s\n", code, name);
  }
}

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  data = device_array<int>(1024);
  MUST(cudaMemset(data, 0, 4096));
  MUST(cudaStreamCreate(&stream));
  MUST(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  if (argc > 1) {
    if (argv[1] == std::string("grid-barrier")) LAUNCH(meet<<<2, 32>>>(data));
    if (argv[1] == std::string("stack")) LAUNCH(recurse<<<1, 1>>>(data, 100));
    SHOW(cudaDeviceSynchronize());
    return 0;
  }
  ask_for_attributes();
  set_flags();
  limit_the_stack();
  launch_cooperatively();
  launch_clusters();
  find_entry_points();
  use_contexts();
  use_graph_memory();
  name_driver_errors();
}
