// Part of calls.cu: the driver API.
#pragma once

constexpr const char* kModule = R"(
.version 8.0
.target sm_75
.address_size 64
.global .u32 bias = 3;
.visible .entry store(.param .u64 to, .param .u32 value) {
  .reg .b32 %r<3>;
  .reg .b64 %rd;
  ld.param.u64 %rd, [to];
  ld.param.u32 %r0, [value];
  ld.global.u32 %r1, [bias];
  add.u32 %r2, %r0, %r1;
  st.u32 [%rd], %r2;
  ret;
})";

void use_the_driver() {
  CUdevice device = -1;
  CUcontext context = nullptr;
  CUmodule module;
  CUfunction function;
  CUdeviceptr block, bias;
  size_t bytes = 0;
  int value = 0;
  const char* name = nullptr;
  SHOW(cuInit(0));
  SHOW(cuDeviceGet(&device, 99));
  SHOW((cuDeviceGet(&device, 0), device));
  SHOW((cuCtxGetCurrent(&context), context != nullptr));
  SHOW((cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0), value));
  for (const int error : {0,   1,   2,   101, 200, 201, 209, 218, 301, 400, 401, 500, 600,
                          700, 701, 702, 710, 712, 713, 716, 719, 720, 800, 801, 900, 912}) {
    const char* text = nullptr;
    cuGetErrorName(static_cast<CUresult>(error), &name);
    cuGetErrorString(static_cast<CUresult>(error), &text);
    std::printf("%s: %s\n", name, text);
  }
  SHOW(cuGetErrorName(static_cast<CUresult>(12345), &name));
  SHOW(cuMemAlloc(&block, 0));
  SHOW(cuMemAlloc(&block, 64));
  SHOW((cuMemsetD32(block, 0x01020304, 16), cuMemcpyDtoH(&value, block + 60, 4), value));
  SHOW(cuMemsetD32(block + 1, 0, 1));
  SHOW(cuModuleLoad(&module, "no such file"));
  SHOW(cuModuleLoadData(&module, ".version 8.0\n.target sm_75\nnonsense"));
  SHOW(cuModuleLoadData(&module, kModule));
  SHOW(cuModuleGetFunction(&function, module, "missing"));
  SHOW(cuModuleGetFunction(&function, module, "store"));
  SHOW((cuModuleGetGlobal(&bias, &bytes, module, "bias"), bytes));
  value = 40;
  void* arguments[] = {&block, &value};
  SHOW(cuLaunchKernel(function, 1, 1, 1, 2000, 1, 1, 0, stream, arguments, nullptr));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  SHOW((cuCtxSynchronize(), fetch(reinterpret_cast<int*>(block))));
  SHOW(cuMemcpyHtoD(bias, &value, 4));
  struct {
    CUdeviceptr to;
    int value;
  } packed{block, 2};
  bytes = 12;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  SHOW(fetch(reinterpret_cast<int*>(block)));
  SHOW((cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function), value));
  SHOW(cuModuleUnload(module));
  SHOW(cuMemFree(block));
}

void encode_tensor_maps() {
  void* found = nullptr;
  cudaDriverEntryPointQueryResult status;
  SHOW(cudaGetDriverEntryPointByVersion("cuNothing", &found, 12000, 0, &status));
  SHOW(10 * status + (found != nullptr));
  SHOW(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000, 0, &status));
  const auto encode = [&](int* address, cuuint64_t stride, cuuint32_t row, int swizzle,
                          int rank = 2) {
    CUtensorMap map;
    const cuuint64_t extents[] = {64, 16};
    const cuuint32_t box[] = {row, 8}, steps[] = {1, 1};
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(found)(
        &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, rank, address, extents, &stride, box, steps,
        CU_TENSOR_MAP_INTERLEAVE_NONE, static_cast<CUtensorMapSwizzle>(swizzle),
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  SHOW(encode(data, 128, 64, 3));
  SHOW(encode(data + 1, 128, 64, 3));
  SHOW(encode(data, 136, 64, 3));
  SHOW(encode(data, 128, 64, 2));
  SHOW(encode(data, 128, 4, 0));
  SHOW(encode(data, 128, 264, 0));
  SHOW(encode(data, 128, 64, 0, 0));
}
