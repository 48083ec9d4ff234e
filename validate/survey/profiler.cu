// The calls of CUPTI that profiler.py needs. Its range profiler makes each kernel a range, and the
// caller repeats a batch of launches for each pass. Its callbacks tell which code is launched.
#include <cuda.h>
#include <cupti.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

// Calls a function of CUPTI with its structure, which stays in scope as `name`.
#define CALL(name, function, Params, ...)                              \
  Params name{.structSize = Params##_STRUCT_SIZE, __VA_ARGS__};        \
  if (const CUptiResult result = function(&name)) {                    \
    std::fprintf(stderr, #function " failed with error %d\n", result); \
    return -1;                                                         \
  }

namespace {

CUpti_Profiler_Host_Object* host;
CUpti_RangeProfiler_Object* profiler;
std::vector<uint8_t> configuration, readings;

std::string module_folder, launches;

// The first blocks also run 256 KiB of code, which displaces what the instruction caches hold.
__global__ void sweep(const uint4* data, unsigned* never_written) {
  constexpr int kInstructions = 16 * 1024, kFirstBlocks = 512;
  uint4 value = data[blockIdx.x * size_t(blockDim.x) + threadIdx.x];
  if (blockIdx.x < kFirstBlocks && threadIdx.x < 32) {
#pragma unroll
    for (int i = 0; i < kInstructions; ++i)
      asm volatile("mad.lo.u32 %0, %0, %0, %1;" : "+r"(value.x) : "r"(value.y));
  }
  if ((value.x | value.y | value.z | value.w) != 0) *never_written = 1;
}

template <class Shape>
void note_launch(const char* kernel, const Shape& shape) {
  using std::to_string;
  launches += std::string(kernel != nullptr ? kernel : "?") + " " + to_string(shape.gridDimX) +
              "x" + to_string(shape.gridDimY) + "x" + to_string(shape.gridDimZ) + " " +
              to_string(shape.blockDimX) + "x" + to_string(shape.blockDimY) + "x" +
              to_string(shape.blockDimZ) + "\n";
}

void on_event(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(
        static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
    std::ofstream(module_folder + "/" + std::to_string(module.moduleId), std::ios::binary)
        .write(module.pCubin, module.cubinSize);
    return;
  }
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite != CUPTI_API_EXIT) return;
  if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) {
    note_launch(call.symbolName, *static_cast<const cuLaunchKernel_params*>(call.functionParams));
  } else {
    note_launch(call.symbolName,
                *static_cast<const cuLaunchKernelEx_params*>(call.functionParams)->config);
  }
}

}  // namespace

// Each function returns a negative number if it fails.
extern "C" {

// Replaces all lines of L2 with clean ones, by reading zeros. `bytes` is a multiple of 16 KiB.
int flush_caches(void* zeros, size_t bytes) {
  constexpr int kThreads = 1024;
  sweep<<<bytes / sizeof(uint4) / kThreads, kThreads>>>(static_cast<uint4*>(zeros),
                                                        static_cast<unsigned*>(zeros));
  return -int(cudaGetLastError());
}

// From now on, saves each module that is loaded as a file in the folder, and notes each launch.
int watch(const char* folder) {
  module_folder = folder;
  CUpti_SubscriberHandle handle;
  return -int(
      cuptiSubscribe(&handle, on_event, nullptr) ||
      cuptiEnableCallback(1, handle, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED) ||
      cuptiEnableCallback(1, handle, CUPTI_CB_DOMAIN_DRIVER_API,
                          CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) ||
      cuptiEnableCallback(1, handle, CUPTI_CB_DOMAIN_DRIVER_API,
                          CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx));
}

// A line "KERNEL GRID BLOCK" for each launch since the last call.
const char* take_launches() {
  static std::string taken;
  taken = std::exchange(launches, "");
  return taken.c_str();
}

// Returns the number of passes that the metrics need on a chip such as "GH100".
int choose_metrics(const char* chip, const char** metrics, size_t count) {
  CALL(made, cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
       .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip)
  host = made.pHostObject;
  CALL(added, cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
       .pHostObject = host, .ppMetricNames = metrics, .numMetrics = count)
  CALL(size, cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params,
       .pHostObject = host)
  configuration.assign(size.configImageSize, 0);
  CALL(image, cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
       .pHostObject = host, .configImageSize = configuration.size(),
       .pConfigImage = configuration.data())
  CALL(passes, cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
       .configImageSize = configuration.size(), .pConfigImage = configuration.data())
  return int(passes.numOfPasses);
}

// Prepares to profile up to `ranges` kernels of the current context.
int begin(const char** metrics, size_t count, size_t ranges) {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  CALL(initialised, cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params)
  CALL(chip, cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params)
  if (choose_metrics(chip.pChipName, metrics, count) < 0) return -1;
  CALL(enabled, cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context)
  profiler = enabled.pRangeProfilerObject;
  CALL(size, cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize_Params,
       .pRangeProfilerObject = profiler, .pMetricNames = metrics, .numMetrics = count,
       .maxNumOfRanges = ranges, .maxNumRangeTreeNodes = uint32_t(ranges))
  readings.assign(size.counterDataSize, 0);
  CALL(cleared, cuptiRangeProfilerCounterDataImageInitialize,
       CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = profiler,
       .counterDataSize = readings.size(), .pCounterData = readings.data())
  CALL(configured, cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
       .pRangeProfilerObject = profiler, .configSize = configuration.size(),
       .pConfig = configuration.data(), .counterDataImageSize = readings.size(),
       .pCounterDataImage = readings.data(), .range = CUPTI_AutoRange,
       .replayMode = CUPTI_UserReplay, .maxRangesPerPass = ranges, .numNestingLevels = 1,
       .minNestingLevel = 1, .passIndex = 0, .targetNestingLevel = 1)
  return 0;
}

int start_pass() {
  CALL(started, cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
       .pRangeProfilerObject = profiler)
  return 0;
}

// Returns 1 after the last pass.
int stop_pass() {
  CALL(stopped, cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
       .pRangeProfilerObject = profiler)
  return stopped.isAllPassSubmitted;
}

// Returns the number of kernels that were profiled.
int end() {
  CALL(decoded, cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
       .pRangeProfilerObject = profiler)
  CALL(disabled, cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params,
       .pRangeProfilerObject = profiler)
  CALL(info, cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
       .pCounterDataImage = readings.data(), .counterDataImageSize = readings.size())
  return decoded.numOfRangeDropped == 0 ? int(info.numTotalRanges) : -1;
}

int evaluate(size_t range, const char** metrics, size_t count, double* values) {
  CALL(evaluated, cuptiProfilerHostEvaluateToGpuValues,
       CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = host,
       .pCounterDataImage = readings.data(), .counterDataImageSize = readings.size(),
       .rangeIndex = range, .ppMetricNames = metrics, .numMetrics = count, .pMetricValues = values)
  return 0;
}

}  // extern "C"
