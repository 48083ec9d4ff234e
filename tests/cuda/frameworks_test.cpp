// What Triton and PyTorch need of `hgemmsim exec`. tests/pytorch runs PyTorch itself.
#include "sim/base/platform/data_folder.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

class Frameworks : public Cli {
 protected:
  void SetUp() override {
    for (const char* tool : {"nvcc", "ptxas", "nvdisasm"}) {
      if (!find_tool(tool)) GTEST_SKIP() << "there is no " << tool;
    }
  }

  struct Run {
    std::string output;
    nlohmann::json last_launch;
  };
  /// Runs programs/data_paths.cu on a small GPU.
  Run run(const Words& options, const Words& kernels) const {
    const Outcome outcome =
        start(Words{"hgemmsim", "exec", "-q", "--gpu", source("tests/cli/data/small-gpu.yaml"),
                    "--json", "all.json"} +
              options + Words{source("tests/cuda/programs/data_paths.cu")} + kernels);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return {outcome.output, nlohmann::json::parse(read_file(path("all.json")))["launches"].back()};
  }
};

TEST_F(Frameworks, CallsGiveWhatTheRealDriverGave) {
  const Outcome outcome =
      start({"hgemmsim", "exec", "-q", source("validate/programs/frameworks.cu")});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.output, read_text_file(source("validate/programs/recorded/frameworks.txt")));
}

TEST_F(Frameworks, TritonTunesAndLaunchesAKernel) {
  const std::string python = data_folder() / ".tools/venv/bin/python";
  if (start({python, "-c", "import triton"}).status != 0)
    GTEST_SKIP() << "Triton is not in .tools/venv; .ci/run installs it";
  const Outcome outcome =
      start({"TRITON_CACHE_DIR=" + path("triton").string(), "hgemmsim", "exec", "--summary", "--",
             python, source("tests/cuda/programs/triton_launch.py")});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, testing::MatchesRegex(".'block': 256. True\n.*cpu tensor.*"));
  EXPECT_THAT(outcome.errors, testing::ContainsRegex("triple +3 +3 "));
  EXPECT_THAT(outcome.errors, testing::Not(testing::HasSubstr("Occupancy")));
}

TEST_F(Frameworks, OnlyTheLaunchedKernelsOfALargeModuleAreDisassembled) {
  write_file(path("nvdisasm"), "#!/bin/sh\necho \"$3\" >>'" + path("log").string() + "'\nexec '" +
                                   find_tool("nvdisasm")->string() + "' \"$@\"\n");
  std::filesystem::permissions(path("nvdisasm"), std::filesystem::perms::owner_all);
  const Outcome outcome =
      start({"HGEMMSIM_NVDISASM=" + path("nvdisasm").string(), "hgemmsim", "exec", "-q",
             "--capture", "saved", "--flag=-DLARGE", source("tests/cuda/programs/data_paths.cu"),
             "iterate", "iterate"});
  EXPECT_EQ(outcome.output, run({}, {"iterate"}).output) << outcome.errors;
  EXPECT_EQ(read_file(path("log")), "-fun\n-fun\n");
  // The workloads of these launches need no other listing.
  for (const auto& entry : std::filesystem::directory_iterator(path("saved"))) {
    if (entry.is_directory()) continue;
    const Outcome replay = start({"HGEMMSIM_NVDISASM=" + path("nvdisasm").string(), "hgemmsim",
                                  "run", entry.path().string()});
    EXPECT_EQ(replay.status, 0) << replay.errors;
  }
  EXPECT_EQ(read_file(path("log")), "-fun\n-fun\n");
}

TEST_F(Frameworks, TypicalValuesTimeADivisionWithoutItsInputs) {
  const Run full = run({}, {"silu"});
  const Run typical = run({"--fast", "--timing-only"}, {"silu"});
  EXPECT_EQ(full.output, "412\n");
  EXPECT_EQ(typical.output, "0\n");
  EXPECT_EQ(typical.last_launch.value("typical_values", false), true);
  const double cycles = full.last_launch["cycles"];
  EXPECT_NEAR(typical.last_launch["cycles"].get<double>(), cycles, 0.01 * cycles);
  // Without --fast, the time must be exact.
  const Run exact = run({"--timing-only"}, {"silu"});
  EXPECT_EQ(exact.output, full.output);
  EXPECT_EQ(exact.last_launch, full.last_launch);
}

TEST_F(Frameworks, LoopsAndAddressesGetTheirTrueValues) {
  for (const char* kernel : {"iterate", "gather"}) {
    const Run full = run({}, {"silu", kernel});
    const Run fast = run({"--fast", "--timing-only"}, {"silu", kernel});
    EXPECT_EQ(fast.output, full.output);
    EXPECT_EQ(fast.last_launch, full.last_launch);
  }
}

TEST_F(Frameworks, ALoadThatNoWarpExecutesNeedsNoValues) {
  const Run skipped = run({"--timing-only"}, {"repeat"});
  EXPECT_EQ(skipped.output, "0\n");
  EXPECT_EQ(skipped.last_launch, run({}, {"repeat"}).last_launch);
}

TEST_F(Frameworks, TheRefusalOfPrivateTablesNamesTheLibrary) {
  write_file(path("ask.c"),
             "int cuGetExportTable(void*, void*);\n"
             "int status;\n"
             "__attribute__((constructor)) void ask(void) { status = cuGetExportTable(0, 0); }\n");
  const auto load = [&](const std::string& library) {
    EXPECT_EQ(start({"cc", "-shared", "-fPIC", "ask.c", "-o", library}).status, 0);
    return start(
        {"hgemmsim", "exec", "-q", "--", "env", "LD_PRELOAD=libcuda.so.1 ./" + library, "true"});
  };
  const Outcome cudnn = load("libcudnn_graph.so.9");
  EXPECT_EQ(cudnn.status, 2);
  EXPECT_THAT(cudnn.errors, testing::HasSubstr("torch.backends.cudnn.enabled = False"));
  EXPECT_THAT(load("libcufft.so.12").errors,
              testing::HasSubstr("uses libcufft.so.12. Of NVIDIA's"));
  EXPECT_THAT(load("libmine.so").errors,
              testing::ContainsRegex("libmine.so holds.*-cudart shared"));
  const Outcome compiler = load("libnvrtc.so.13");
  EXPECT_EQ(compiler.status, 0);
  EXPECT_EQ(compiler.errors, "");
}

}  // namespace
}  // namespace hgemmsim
