// GEMMs that are instantiated from an installed CUTLASS.
#include <gtest/gtest.h>

#include <algorithm>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/ptx/read_ptx.hpp"
#include "sim/frontend/sass/read_sass.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "sim/functional/executor.hpp"
#include "tests/thorough.hpp"

namespace hgemmsim {
namespace {

/// Decodes every instruction, as a run would before it starts.
void expect_executable(const Program& program, const GpuConfig& gpu, Opcode product) {
  EXPECT_GT(std::ranges::count(program.instructions, product, &Instruction::opcode), 0);
  Launch launch{.block = {128}};
  launch.arguments.resize(program.parameters.back().offset + program.parameters.back().bytes);
  EXPECT_NO_THROW(make_executor(program, launch, {}, gpu, Values::all));
}

void expect_cutlass_to_load(const std::string& source, const std::string& gpu_name,
                            Opcode product) {
  const std::filesystem::path include =
      std::filesystem::path(environment_value("CUTLASS_PATH")) / "include";
  if (!std::filesystem::exists(include / "cutlass/cutlass.h"))
    GTEST_SKIP() << "CUTLASS_PATH does not name a folder with include/cutlass";
  for (const char* tool : {"nvcc", "ptxas", "nvdisasm"}) {
    if (!tool_version(tool)) GTEST_SKIP() << "there is no " << tool;
  }
  const GpuConfig gpu = load_gpu(gpu_name);
  const std::string ptx = compile_to_ptx(
      data_folder() / "tests/agreement/cutlass" / source,
      {"-std=c++17", "-expt-relaxed-constexpr", "-I" + include.string()}, gpu.isa.target);
  const std::string sass = disassemble(assemble_ptx(ptx, source, {}, gpu.isa.target), source);
  const std::string kernel = ptx_kernel_names(ptx, source).at(0);
  expect_executable(read_sass(sass, source, kernel, gpu), gpu, product);
  expect_executable(read_ptx(ptx, source, kernel, gpu, std::nullopt), gpu, product);
}

TEST(Cutlass, AmpereGemmLoadsFromSassAndFromPtx) {
  expect_cutlass_to_load("ampere.cu", "a100", Opcode::mma);
}

TEST(Cutlass, HopperGemmLoadsFromSassAndFromPtx) {
  if (!thorough()) GTEST_SKIP() << "it runs with HGEMMSIM_THOROUGH=1";
  expect_cutlass_to_load("hopper.cu", "h100", Opcode::wgmma);
}

}  // namespace
}  // namespace hgemmsim
