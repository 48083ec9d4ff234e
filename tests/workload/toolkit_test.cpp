#include "sim/frontend/toolchain/toolkit.hpp"

#include <future>

#include "sim/base/warnings.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/frontend/toolchain/tool_cache.hpp"
#include "sim/workload/kernel_code.hpp"
#include "sim/workload/stored_listing.hpp"
#include "tests/workload/workload_test.hpp"

namespace hgemmsim {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Tools : public WorkloadFolder {
 protected:
  void write_program(const std::string& name, const std::string& script) const {
    write(name, "#!/bin/sh\n" + script + "\n");
    fs::permissions(path(name), fs::perms::owner_all);
  }
  std::string cached(const std::string& key) {
    return cached_output(path("k.cu"), {key},
                         [&] {
                           return ToolOutput{"\n\noutput " + std::to_string(++productions),
                                             {path("a header.h")}};
                         })
        .bytes;
  }

  ScopedVariable cache{"HGEMMSIM_CACHE", path("cache")};
  int productions = 0;
};

TEST_F(Tools, AreFoundBySettingThenPathThenCudaHome) {
  for (const char* name : {"home/bin/tool", "path/tool", "chosen"}) write_program(name, "");
  EXPECT_THAT([] { require_tool("tool", "test"); }, refuses_with("set HGEMMSIM_TOOL"));
  const ScopedVariable home("CUDA_HOME", path("home"));
  EXPECT_EQ(find_tool("tool"), path("home/bin/tool"));
  const ScopedVariable on_path("PATH", path("path"));
  EXPECT_EQ(find_tool("tool"), path("path/tool"));
  const ScopedVariable setting("HGEMMSIM_TOOL", path("chosen"));
  EXPECT_EQ(find_tool("tool"), path("chosen"));
  const ScopedVariable wrong("HGEMMSIM_TOOL", path("k.cu"));
  EXPECT_THAT([] { find_tool("tool"); }, refuses_with("is not a program"));
}

TEST_F(Tools, TheCacheFollowsKeyToolAndDependencies) {
  write("a header.h", "1");
  EXPECT_EQ(cached("a"), "\n\noutput 1");
  EXPECT_EQ(cached("a"), "\n\noutput 1");
  EXPECT_EQ(cached("b"), "\n\noutput 2");
  write("a header.h", "2");
  EXPECT_EQ(cached("a"), "\n\noutput 3");
  write("k.cu", "another tool");
  EXPECT_EQ(cached("a"), "\n\noutput 4");
}

TEST_F(Tools, ADamagedOrUnwritableCacheOnlyCostsTime) {
  write("a header.h", "");
  cached("a");
  for (const auto& entry : fs::recursive_directory_iterator(path("cache")))
    if (entry.is_regular_file()) fs::resize_file(entry, entry.file_size() - 1);
  EXPECT_EQ(cached("a"), "\n\noutput 2");
  const ScopedVariable unwritable("HGEMMSIM_CACHE", path("k.cu"));
  EXPECT_EQ(cached("a"), "\n\noutput 3");
}

TEST_F(Tools, ConcurrentUsersOfTheCacheSeeWholeEntries) {
  const std::string output(1 << 20, 'x');
  const auto use = [&] {
    bool whole = true;
    for (int key = 0; key < 10; ++key)
      whole &= cached_output(path("k.cu"), {std::to_string(key)}, [&] {
                 return ToolOutput{output};
               }).bytes == output;
    return whole;
  };
  std::array users = {std::async(std::launch::async, use), std::async(std::launch::async, use),
                      std::async(std::launch::async, use)};
  for (auto& user : users) EXPECT_TRUE(user.get());
}

TEST_F(Tools, AMissingToolIsNamed) {
  const ScopedVariable no_nvcc("HGEMMSIM_NVCC", "none");
  const ScopedVariable no_ptxas("HGEMMSIM_PTXAS", "none");
  EXPECT_THAT([&] { load_kernel_text(load_launch(""), load_gpu("h100"), {}); },
              refuses_with("nvcc is needed to compile"));
  write("k.ptx", "some text");
  const KernelText code =
      load_kernel_text(load("source: k.ptx\ngrid: 1\nblock: 1"), load_gpu("h100"), {});
  EXPECT_EQ(code.isa, Isa::ptx);
  EXPECT_EQ(code.text, "some text");
  EXPECT_EQ(code.registers_of("k"), std::nullopt);
}

TEST_F(Tools, AKernelIsChosenByAnyOfItsNames) {
  const std::vector<std::string> names = {"plain", "_Z5scaleILi4EEvPf", "_Z5scaleILi8EEvPf",
                                          "_ZN2ns4fillEPii"};
  const auto chosen = [&](const std::string& name) {
    return choose_kernel(load_launch("kernel: " + name), names);
  };
  EXPECT_EQ(chosen("plain"), names[0]);
  EXPECT_EQ(chosen("_Z5scaleILi4EEvPf"), names[1]);
  EXPECT_EQ(chosen("scale<8>"), names[2]);
  EXPECT_EQ(chosen("void scale<8>(float *)"), names[2]);
  EXPECT_EQ(chosen("ns::fill"), names[3]);
  EXPECT_EQ(chosen("fill"), names[3]);
  EXPECT_THAT([&] { chosen("scale"); }, refuses_with("could be any of:\n  scale<4>(float*)"));
  EXPECT_THAT([&] { chosen("other"); }, refuses_with("w.yaml:4: k.cu has no kernel 'other'"));
  EXPECT_THAT([&] { chosen(""); }, refuses_with("several kernels"));
}

class CudaToolkit : public Tools {
 protected:
  void SetUp() override {
    if (!installed_toolkit()) GTEST_SKIP() << "nvcc, ptxas or nvdisasm is not installed";
  }
};

TEST_F(CudaToolkit, CompilesOnceUntilAHeaderChanges) {
  write("my folder/k.cu",
        "#include \"a value.h\"\n__global__ void k(int* p, char c, double d) { *p = VALUE + c + d; "
        "}");
  write("my folder/a value.h", "#define VALUE 0x1234");
  for (const std::string tool : {"nvcc", "ptxas", "nvdisasm"})
    write_program("bin/" + tool, "echo " + tool + " >> " + path("log").string() + "; exec '" +
                                     find_tool(tool)->string() + "' \"$@\"");
  const ScopedVariable nvcc("HGEMMSIM_NVCC", path("bin/nvcc"));
  const ScopedVariable ptxas("HGEMMSIM_PTXAS", path("bin/ptxas"));
  const ScopedVariable nvdisasm("HGEMMSIM_NVDISASM", path("bin/nvdisasm"));
  const Workload workload = load("source: my folder/k.cu\ngrid: 1\nblock: 1");
  const GpuConfig gpu = load_gpu("a100");

  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(load_kernel_text(workload, gpu, {}).text, HasSubstr("0x1234"));
    EXPECT_GT(load_kernel_text(workload, gpu, Isa::ptx).registers_of("_Z1kPicd"), 0U);
    EXPECT_EQ(read_file(path("log")), "nvcc\nptxas\nnvdisasm\n");
  }
  const CubinKernel kernel = choose_cubin_kernel(workload, load_cubin(workload, "sm_80"));
  EXPECT_THAT(kernel.parameters,
              testing::ElementsAre(testing::FieldsAre(0, 8), testing::FieldsAre(8, 1),
                                   testing::FieldsAre(16, 8)));

  write("my folder/a value.h", "#define VALUE 0x4321");
  EXPECT_THAT(load_kernel_text(workload, gpu, {}).text, HasSubstr("0x4321"));
  EXPECT_NE(load_code_hash(workload, "sm_80"), kernel.code_hash);
}

TEST_F(CudaToolkit, PassesOnTheCompilersMessage) {
  write("k.cu", "\n__global__ void k() { oops; }");
  EXPECT_THAT([&] { load_cubin(load_launch(""), "sm_80"); }, refuses_with("k.cu(2): error"));
}

TEST_F(CudaToolkit, PassesOnWarningsAlsoFromTheCache) {
  write("k.cu", "\n__global__ void k() { int unused; }");
  const std::string ptx =
      ".version 7.0\n.target sm_80\n.address_size 64\n.entry k() .minnctapersm 2 { ret; }";
  for (const std::string name : {"first.ptx", "second.ptx"}) {
    const WarningCollector warnings;
    load_cubin(load_launch(""), "sm_80");
    assemble_ptx(ptx, name, {}, "sm_80");
    EXPECT_THAT(warnings.messages(),
                testing::ElementsAre(
                    HasSubstr("k.cu(2): warning"),
                    testing::AllOf(HasSubstr(name + ": ptxas says"), HasSubstr("minnctapersm"))));
  }
}

TEST_F(CudaToolkit, NoFallbackToPtxIsSilent) {
  const auto warnings_for = [&](const std::string& version, const char* gpu,
                                std::optional<Isa> isa) {
    write("k.ptx",
          ".version " + version + "\n.target sm_70\n.address_size 64\n.entry k() { ret; }");
    const WarningCollector warnings;
    const Workload workload = load("source: k.ptx\ngrid: 1\nblock: 1");
    EXPECT_EQ(load_kernel_text(workload, load_gpu(gpu), isa).isa, Isa::ptx);
    return warnings.messages();
  };
  const auto names = [](const char* cause) {
    return testing::ElementsAre(testing::AllOf(HasSubstr(cause), HasSubstr("Trying its PTX")));
  };
  EXPECT_THAT(warnings_for("99.0", "h100", {}), names("Unsupported .version"));
  EXPECT_THAT(warnings_for("99.0", "h100", Isa::ptx), testing::IsEmpty());
  EXPECT_THAT(warnings_for("7.0", "v100", {}), testing::IsEmpty());
  write_program("failing", "echo no architecture >&2; exit 1");
  const ScopedVariable failing("HGEMMSIM_NVDISASM", path("failing"));
  EXPECT_THAT(warnings_for("7.0", "h100", {}), names("no architecture"));
  const ScopedVariable hidden("HGEMMSIM_NVDISASM", "none");
  EXPECT_THAT(warnings_for("7.0", "h100", {}), names("nvdisasm is needed"));
}

TEST_F(CudaToolkit, RefusesAPathThatAShellWouldExpand) {
  write("$HOME/k.cu", "");
  EXPECT_THAT([&] { compile_to_ptx(path("$HOME/k.cu"), {}, "sm_80"); },
              refuses_with("cannot safely take"));
}

TEST_F(CudaToolkit, CountsRegistersOnTheNearestTargetAndSurvivesDamagedCubins) {
  const std::string ptx =
      ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry k() { ret; }";
  EXPECT_EQ(try_assemble_ptx("nonsense", {}, "sm_80"), std::nullopt);
  const std::string cubin = try_assemble_ptx(ptx, {}, "compute_51").value();
  EXPECT_GT(read_cubin(cubin, "k.cubin").at(0).registers, 0U);
  int refusals = 0;
  for (std::size_t at = 0; at < cubin.size(); ++at) {
    try {
      read_cubin(std::string(cubin).replace(at, 1, "\xff"), "k.cubin");
    } catch (const InputError&) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 0);
  EXPECT_THAT([&] { read_cubin(cubin.substr(0, 100), "k.cubin"); },
              refuses_with("k.cubin: this is not a cubin"));
}

}  // namespace
}  // namespace hgemmsim
