// The kernels of breadth/, built in several ways, against the results of a real GPU.
#include <gtest/gtest.h>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/ptx/read_ptx.hpp"
#include "sim/frontend/sass/read_sass.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "tests/agreement/recorded_hashes.hpp"
#include "tests/agreement/toolchain.hpp"
#include "tests/sass/operations/run_kernel.hpp"
#include "tests/thorough.hpp"

namespace hgemmsim {
namespace {

struct BreadthBuild {
  std::string source;
  std::string target;
  bool fast_math = false;
  /// A release in .tools/toolchains, whose ptxas is used; empty for the installed one.
  std::string toolchain;
};

std::ostream& operator<<(std::ostream& out, const BreadthBuild& build) {
  return out << build.source << '_' << build.target << (build.fast_math ? "_fast_math" : "")
             << (build.toolchain.empty() ? "" : "_cuda_" + build.toolchain);
}

std::vector<BreadthBuild> breadth_builds() {
  std::vector<BreadthBuild> builds = {{"all", "sm_90a"}, {"all", "sm_100a"}};
  if (thorough()) {
    builds.insert(builds.end(), {{"all", "sm_75"},
                                 {"all", "sm_80"},
                                 {"all", "sm_89"},
                                 {"all", "sm_120a"},
                                 {"arithmetic", "sm_90a", true},
                                 {"functions", "sm_90a", true}});
  }
  for (const char* release : kToolchains) {
    builds.push_back({"all", "sm_90a", false, release});
    if (!thorough()) continue;
    builds.insert(builds.end(),
                  {{"all", "sm_75", false, release}, {"all", "sm_80", false, release}});
  }
  return builds;
}

class Breadth : public testing::TestWithParam<BreadthBuild> {
 protected:
  void SetUp() override {
    for (const char* tool : {"nvcc", "ptxas", "nvdisasm"}) {
      if (!tool_version(tool)) GTEST_SKIP() << "there is no " << tool;
    }
    std::vector<std::string> flags = {"-w", "-std=c++20", "-fmad=false",
                                      "-I" + data_folder().string()};
    if (GetParam().fast_math) flags.emplace_back("-use_fast_math");
    const std::string& release = GetParam().toolchain;
    if (!release.empty() && !Toolchain::is_fetched(release)) GTEST_SKIP() << kNoToolchain;
    if (!release.empty()) flags.emplace_back("-DCUDA_RELEASE=1200");
    ptx_ = compile_to_ptx(folder_ / (GetParam().source + ".cu"), flags, GetParam().target);
    if (release.empty()) return;
    ptx_ = as_ptx_of_cuda_12_0(ptx_);
    toolchain_.emplace(release);
  }

  /// The GPU that made the record, made to take another target's code.
  static GpuConfig recording_gpu(const std::string& target) {
    GpuConfig gpu = load_gpu("h100");
    gpu.isa.target = target;
    return gpu;
  }

  template <class Read>
  void check_kernels(const GpuConfig& gpu, Read read) {
    auto recorded = recorded_hashes(folder_ / "hashes.txt");
    int checked = 0;
    for (const std::string& kernel : ptx_kernel_names(ptx_, "kernels.ptx")) {
      if (kernel.starts_with("_Z")) continue;  // CUB brings a kernel of its own.
      if (kernel == "library_functions" && !has_recorded_library_) continue;
      // GeForce Blackwell multiplies 8-bit floats itself, and so rounds otherwise than the H100.
      if (kernel == "float8_mma" && GetParam().target == "sm_120a") continue;
      SCOPED_TRACE(kernel);
      std::string hash;
      EXPECT_NO_THROW(hash = operations::hash_of_results(read(kernel), gpu).substr(0, 16));
      EXPECT_EQ(hash, recorded[(GetParam().fast_math ? "fast/" : "") + kernel]);
      ++checked;
    }
    EXPECT_GT(checked, 0);
  }

  void check_sass(const std::string& target, const std::string& flag) {
    SCOPED_TRACE(target + " " + flag);
    const GpuConfig gpu = recording_gpu(target);
    const std::string sass =
        disassemble(assemble_ptx(ptx_, "kernels.ptx", {"-fmad=false", flag}, target), "kernels");
    check_kernels(gpu, [&](const std::string& kernel) {
      return read_sass(sass, "kernels.sass", kernel, gpu);
    });
  }

  void check_ptx() {
    const GpuConfig gpu = recording_gpu(GetParam().target);
    check_kernels(gpu, [&](const std::string& kernel) {
      return read_ptx(ptx_, "kernels.ptx", kernel, gpu, std::nullopt);
    });
  }

 private:
  const std::filesystem::path folder_ = data_folder() / "tests/agreement/breadth";
  /// The last bits of functions such as erff differ between releases of the mathematical library.
  const bool has_recorded_library_ = tool_version("nvcc").value_or("").starts_with("13.0.");
  std::string ptx_;
  std::optional<Toolchain> toolchain_;
};

TEST_P(Breadth, GivesTheBitsOfARealGpuFromSassAndFromPtx) {
  const std::string& target = GetParam().target;
  if (GetParam().toolchain.empty()) check_ptx();
  check_sass(target, "-Xptxas=-O3");
  if (!thorough()) return;
  if (target == "sm_80") check_sass("sm_86", "-maxrregcount=32");
  if (target == "sm_90a") check_sass(target, "-Xptxas=-O0");
}

INSTANTIATE_TEST_SUITE_P(Build, Breadth, testing::ValuesIn(breadth_builds()));

}  // namespace
}  // namespace hgemmsim
