// Runs every kernel of the cubins that it is given on a real GPU, and writes KERNEL.bin for each.
#include <cuda.h>

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "tests/sass/operations/inputs.hpp"

using namespace hgemmsim::operations;

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  std::cerr << "CUDA error " << result << "\n";
  std::exit(1);
}

void record(CUfunction kernel, const std::string& name) {
  const std::vector<std::uint32_t> words = inputs();
  std::vector<char> results(4 * kMaxResults * kThreads);
  CUdeviceptr in = 0, out = 0;
  check(cuMemAlloc(&in, 4 * words.size()));
  check(cuMemAlloc(&out, results.size()));
  check(cuMemcpyHtoD(in, words.data(), 4 * words.size()));
  check(cuMemsetD8(out, 0, results.size()));
  void* arguments[] = {&in, &out};
  check(cuLaunchKernel(kernel, kBlocks, 1, 1, kBlockThreads, 1, 1, 0, nullptr, arguments, nullptr));
  check(cuMemcpyDtoH(results.data(), out, results.size()));
  std::ofstream(name + ".bin", std::ios::binary).write(results.data(), results.size());
}

int main(int count, char** cubins) {
  CUcontext context;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  for (int i = 1; i < count; ++i) {
    CUmodule module;
    unsigned kernel_count = 0;
    check(cuModuleLoad(&module, cubins[i]));
    check(cuModuleGetFunctionCount(&kernel_count, module));
    std::vector<CUfunction> kernels(kernel_count);
    check(cuModuleEnumerateFunctions(kernels.data(), kernel_count, module));
    for (const CUfunction kernel : kernels) {
      const char* name = nullptr;
      check(cuFuncLoad(kernel));
      check(cuFuncGetName(&name, kernel));
      if (name[0] != '_') record(kernel, name);
    }
  }
}
