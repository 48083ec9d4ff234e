// The kernels of validate/random_kernels, through both readers.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/platform/process.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/ptx/read_ptx.hpp"
#include "sim/frontend/sass/read_sass.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "sim/functional/executor.hpp"
#include "sim/workload/buffers.hpp"
#include "sim/workload/kernel_code.hpp"
#include "sim/workload/make_launch.hpp"
#include "tests/agreement/recorded_hashes.hpp"

namespace hgemmsim {
namespace {

constexpr int kBatches = 10;
constexpr std::size_t kKernelsInBatch = 52;

/// The output's hash, or why there is none.
std::string outcome(const Workload& workload, const KernelText& code, const std::string& kernel,
                    const GpuConfig& gpu) try {
  const Program program = code.isa == Isa::sass ? read_sass(code.text, code.file, kernel, gpu)
                                                : read_ptx(code.text, code.file, kernel, gpu,
                                                           code.registers_of(kernel));
  std::vector<Buffer> buffers = make_buffers(workload);
  const Launch launch = make_launch(workload, program.parameters);
  run_untimed(*make_executor(program, launch, memory_regions(buffers), gpu, Values::all), 2);
  return short_hash(buffers[workload.buffer_index("out")]);
} catch (const std::exception& error) {
  return error.what();
}

/// Makes the PTX the workload's source. Line information would cost a third more time.
void compile_without_lines(Workload& workload, const std::filesystem::path& ptx) {
  std::vector<std::string> command = {find_tool("nvcc").value_or("nvcc"),
                                      "-std=c++17",
                                      "-arch=compute_90a",
                                      "-ptx",
                                      workload.source,
                                      "-o",
                                      ptx};
  command.insert(command.end(), workload.flags.begin(), workload.flags.end());
  const ProcessResult compiled = run_process(command);
  ASSERT_TRUE(compiled.succeeded) << compiled.errors;
  workload.source = ptx;
  workload.source_kind = SourceKind::ptx;
}

class RandomKernels : public testing::TestWithParam<int> {};

TEST_P(RandomKernels, GiveTheBitsOfARealGpuFromSassAndFromPtx) {
  for (const char* tool : {"nvcc", "ptxas", "nvdisasm"}) {
    if (!tool_version(tool)) GTEST_SKIP() << "there is no " << tool;
  }
  const std::filesystem::path source = data_folder() / "validate/random_kernels";
  const ScratchFolder folder;
  const ProcessResult generated =
      run_process({"/usr/bin/env", "python3", "-B", source / "generate.py", folder.path()});
  ASSERT_TRUE(generated.succeeded) << generated.errors;

  const GpuConfig gpu = load_gpu("h100");
  Workload workload =
      load_workload(folder.path() / fmt::format("batch{}.yaml", GetParam()), {}, gpu.sm.count);
  compile_without_lines(workload, folder.path() / "batch.ptx");
  const KernelText ptx = load_kernel_text(workload, gpu, Isa::ptx);
  workload.kernel.clear();  // Otherwise the listing of a large cubin has only that kernel.
  const KernelText sass = load_kernel_text(workload, gpu, Isa::sass);
  const std::vector<std::string> kernels = ptx_kernel_names(ptx.text, ptx.file);
  ASSERT_EQ(kernels.size(), kKernelsInBatch);
  auto recorded = recorded_hashes(source / "hashes.txt");
  for (const std::string& kernel : kernels) {
    const std::string from_ptx = outcome(workload, ptx, kernel, gpu);
    const std::string from_sass = outcome(workload, sass, kernel, gpu);
    EXPECT_TRUE(from_ptx == recorded[kernel] && from_sass == recorded[kernel])
        << kernel << "\nGPU: " << recorded[kernel] << "\nPTX: " << from_ptx
        << "\nSASS: " << from_sass;
  }
}

INSTANTIATE_TEST_SUITE_P(Batch, RandomKernels, testing::Range(0, kBatches));

}  // namespace
}  // namespace hgemmsim
