// The slices of --timing-only, on kernels with calls, recursion, spills and jump tables.
#include <gtest/gtest.h>

#include "sim/base/platform/data_folder.hpp"
#include "sim/config/load_config.hpp"
#include "sim/cuda/path_digest.hpp"
#include "sim/frontend/sass/read_sass.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "sim/functional/executor.hpp"
#include "sim/functional/slice_obstacles.hpp"
#include "tests/sass/operations/run_kernel.hpp"

namespace hgemmsim::cuda {
namespace {

/// None if the kernel needs data that `values` withholds.
std::optional<std::uint64_t> paths_of(const Program& program, const GpuConfig& gpu,
                                      Values values) try {
  const operations::KernelLaunch run;
  return run_and_digest_paths(*make_executor(program, run.launch, run.regions, gpu, values), 2);
} catch (const functional::SliceObstacle&) {
  return std::nullopt;
}

TEST(Slices, TakeThePathsOfAFullExecution) {
  for (const char* tool : {"nvcc", "ptxas", "nvdisasm"}) {
    if (!tool_version(tool)) GTEST_SKIP() << "there is no " << tool;
  }
  // These flags are those of tests/agreement/breadth_test.cpp, so the two share the compiled code.
  const GpuConfig gpu = load_gpu("h100");
  const std::string ptx = compile_to_ptx(
      data_folder() / "tests/agreement/breadth/all.cu",
      {"-w", "-std=c++20", "-fmad=false", "-I" + data_folder().string()}, gpu.isa.target);
  const std::string sass = disassemble(
      assemble_ptx(ptx, "kernels.ptx", {"-fmad=false", "-Xptxas=-O3"}, gpu.isa.target), "kernels");
  int without_data = 0;
  for (const std::string& kernel : sass_kernel_names(sass, "kernels.sass")) {
    if (kernel.starts_with("_Z")) continue;  // CUB brings a kernel of its own.
    const Program program = read_sass(sass, "kernels.sass", kernel, gpu);
    const std::optional<std::uint64_t> full = paths_of(program, gpu, Values::all);
    EXPECT_EQ(paths_of(program, gpu, Values::for_timing), full) << kernel;
    if (const auto paths = paths_of(program, gpu, Values::without_data)) {
      EXPECT_EQ(paths, full) << kernel;
      ++without_data;
    }
  }
  EXPECT_GT(without_data, 5);
}

}  // namespace
}  // namespace hgemmsim::cuda
