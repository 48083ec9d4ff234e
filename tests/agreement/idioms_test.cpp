// The kernels of idioms.cu. Machine code is the reference for what the PTX reader must compute.
#include <gtest/gtest.h>

#include "sim/base/platform/data_folder.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/ptx/read_ptx.hpp"
#include "sim/frontend/sass/read_sass.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "sim/workload/stored_listing.hpp"
#include "tests/sass/operations/run_kernel.hpp"

namespace hgemmsim {
namespace {

TEST(Idioms, GiveTheSameBitsFromSassAndFromPtx) {
  if (!installed_toolkit()) GTEST_SKIP() << "nvcc, ptxas or nvdisasm is not installed";
  const GpuConfig gpu = load_gpu("h100");
  const std::string ptx =
      compile_to_ptx(data_folder() / "tests/agreement/idioms.cu",
                     {"-std=c++20", "-I" + data_folder().string()}, gpu.isa.target);
  const auto sass_at = [&](const std::string& level) {
    return disassemble(assemble_ptx(ptx, "k.ptx", {"-Xptxas=" + level}, gpu.isa.target), "k");
  };
  const std::string optimised = sass_at("-O3");
  const std::vector<std::string> kernels = ptx_kernel_names(ptx, "k.ptx");
  EXPECT_GE(kernels.size(), 6);
  const auto from_sass = [&](const std::string& sass, const std::string& kernel) {
    return operations::hash_of_results(read_sass(sass, "k.sass", kernel, gpu), gpu);
  };
  for (const std::string& kernel : kernels) {
    EXPECT_EQ(operations::hash_of_results(read_ptx(ptx, "k.ptx", kernel, gpu, std::nullopt), gpu),
              from_sass(optimised, kernel))
        << kernel;
  }
  EXPECT_EQ(from_sass(sass_at("-O0"), "empty_wgmma_group"),
            from_sass(optimised, "empty_wgmma_group"));
}

}  // namespace
}  // namespace hgemmsim
