// The ladder, as other releases of the CUDA Toolkit compile it, must give the bits of its listings.
#include <gtest/gtest.h>

#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/session.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "sim/workload/kernel_code.hpp"
#include "tests/agreement/toolchain.hpp"
#include "tests/thorough.hpp"

namespace hgemmsim {
namespace {

Workload small_rung(const std::string& name, const GpuConfig& gpu) {
  return load_workload(name, {"M=256", "N=256", "K=128"}, gpu.sm.count);
}

/// Runs a built-in kernel's launch with the code of `source`.
void expect_bits_of_listing(const Workload& rung, const GpuConfig& gpu,
                            const std::filesystem::path& source, Isa isa) {
  SCOPED_TRACE(rung.name + " on " + gpu.name + " from " + source.string());
  Workload other = rung;
  other.built_in = false;
  other.source = source;
  other.source_kind = source.extension() == ".ptx" ? SourceKind::ptx : SourceKind::sass;
  const std::size_t c = rung.buffer_index("C");
  EXPECT_EQ(Session(gpu).run({other, {.isa = isa}}).buffers[c].hash(),
            Session(gpu).run({rung}).buffers[c].hash());
}

TEST(StoredToolchains, GiveTheBitsOfTheListings) {
  struct Stored {
    const char *rung, *gpu, *file;
  };
  for (const auto& [rung, gpu_name, file] :
       {Stored{"wmma", "a100", "wmma.sm_80.cuda-12.0.sass"},
        Stored{"wmma", "a100", "wmma.sm_80.cuda-12.0.ptx"},
        Stored{"wmma", "a100", "wmma.sm_80.cuda-13.5.ptx"},
        Stored{"wgmma", "h100", "wgmma.sm_90a.cuda-12.0.sass"},
        Stored{"wgmma", "h100", "wgmma.sm_90a.cuda-13.5.sass"}}) {
    const GpuConfig gpu = load_gpu(gpu_name);
    const std::filesystem::path source = data_folder() / "tests/agreement/toolchains" / file;
    expect_bits_of_listing(small_rung(rung, gpu), gpu, source,
                           source.extension() == ".ptx" ? Isa::ptx : Isa::sass);
  }
}

TEST(StoredToolchains, AddressesInInstructionsAreFilledIn) {
  const GpuConfig gpu = load_gpu("a100");
  const std::filesystem::path file = data_folder() / "tests/agreement/toolchains/relocations.yaml";
  EXPECT_EQ(Session(gpu).run({load_workload(file, {}, gpu.sm.count)}).printed, "13 and 11\n");
  EXPECT_THROW(Session(gpu).run({load_workload(file, {"INDEX=4"}, gpu.sm.count)}), KernelFault);
}

class FetchedToolchain : public testing::TestWithParam<std::tuple<const char*, const char*>> {};

TEST_P(FetchedToolchain, AssemblesTheLadderToTheBitsOfTheListings) {
  const auto [release, gpu_name] = GetParam();
  const bool is_at_either_end =
      std::string_view(release) == "12.0" || std::string_view(release) == "13.5";
  if (!thorough() && (std::string_view(gpu_name) != "h100" || !is_at_either_end))
    GTEST_SKIP() << "it runs with HGEMMSIM_THOROUGH=1";
  if (!Toolchain::is_fetched(release)) GTEST_SKIP() << kNoToolchain;
  const Toolchain toolchain(release);
  if (!tool_version("nvdisasm")) GTEST_SKIP() << "there is no nvdisasm";
  ASSERT_TRUE(tool_version("ptxas").value_or("").starts_with(release));
  const GpuConfig gpu = load_gpu(gpu_name);
  const ScratchFolder scratch;
  const std::filesystem::path source = scratch.path() / "rung.ptx";
  for (const std::string& name : built_in_kernels()) {
    const Workload rung = small_rung(name, gpu);
    // An old ptxas takes a minute over `library`, so tests/blas tries a smaller tile of it.
    if (!missing_features(rung, gpu).empty() || name == "library") continue;
    write_file(source, as_ptx_of_cuda_12_0(load_kernel_text(rung, gpu, Isa::ptx).text));
    expect_bits_of_listing(rung, gpu, source, Isa::sass);
  }
}

INSTANTIATE_TEST_SUITE_P(Cuda, FetchedToolchain,
                         testing::Combine(testing::ValuesIn(kToolchains),
                                          testing::Values("t4", "a100", "h100")),
                         [](const auto& test) {
                           std::string release = std::get<0>(test.param);
                           std::ranges::replace(release, '.', '_');
                           return release + "_" + std::get<1>(test.param);
                         });

}  // namespace
}  // namespace hgemmsim
