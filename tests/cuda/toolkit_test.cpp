// `hgemmsim exec` on programs that nvcc builds, against what an H100 did with them.
#include "sim/base/platform/environment.hpp"
#include "tests/cuda/whole_program.hpp"
#include "tests/thorough.hpp"

namespace hgemmsim {
namespace {

TEST_F(WholeProgram, TheDeclarationsAreTheToolkits) {
  nvcc({"-std=c++20", "-x", "c++", "-I", source(""), source("tests/cuda/programs/abi_check.cu"),
        "-o", "check"});
  const Outcome outcome = start({"./check"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output, "");
}

TEST_F(WholeProgram, CallsGiveWhatTheRealRuntimeGave) {
  const Outcome outcome = exec({program("calls.cu")});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.output, recorded("calls"));
  for (const std::string fault : {"bounds", "misaligned", "trap", "assert"}) {
    const Outcome faulted = exec({program("calls.cu"), fault});
    EXPECT_EQ(faulted.status, 1);
    EXPECT_EQ(faulted.output, recorded("fault-" + fault));
  }
  for (const char* isa : {"sass", "ptx"}) {
    EXPECT_THAT(exec({"--isa", isa, program("calls.cu"), "assert"}).errors,
                testing::ContainsRegex(
                    "fails an assertion: `how != 'a'` at .*calls.cu:[0-9]+ in void fault"));
  }
}

TEST_F(WholeProgram, StateIsKeptAsTheRealRuntimeKeptIt) {
  for (const char* isa : {"sass", "ptx"}) {
    SCOPED_TRACE(isa);
    const Outcome outcome = exec({"--isa", isa, program("state.cu")});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(outcome.output, recorded("state"));
    const Outcome plain = exec({"--isa", isa, program("state.cu"), "grid-barrier"});
    EXPECT_EQ(plain.output, recorded("fault-grid-barrier"));
    EXPECT_THAT(plain.errors, testing::HasSubstr("cudaLaunchCooperativeKernel"));
  }
  EXPECT_EQ(exec({program("state.cu"), "stack"}).output, recorded("fault-stack"));
}

TEST_F(WholeProgram, NvccsDefaultCodeRunsOnEveryGpu) {
  nvcc({"-c", source("tests/cuda/programs/plain.cu")});
  // A search path that is fixed in the program must not lead to NVIDIA's library.
  const std::string libraries =
      std::filesystem::canonical(*find_tool("nvcc")).parent_path().parent_path() / "lib64";
  nvcc({"plain.o", "-cudart", "shared", "-Xlinker=--disable-new-dtags,-rpath," + libraries, "-o",
        "shared"});
  for (const char* gpu : {"h100", "t4", "v100"}) {
    const Outcome outcome = exec({"--gpu", gpu, "--capture", gpu, "--", "./shared", "--word"});
    EXPECT_EQ(outcome.output, "thread 2 has 2.0\nno error 203 --word\n") << outcome.errors;
    EXPECT_EQ(
        start({"hgemmsim", "run", "--gpu", gpu, gpu + std::string("/0001-square.yaml")}).errors,
        "thread 2 has 2.0\n");
  }
  nvcc({"plain.o", "-o", "static"});
  expect_refusal(2, {"exec", "./static"}, {"static CUDA runtime", "nvcc -cudart shared"});
  const Outcome descendant = exec({"--", "sh", "-c", "./static; true"});
  EXPECT_EQ(descendant.status, 2);
  EXPECT_THAT(descendant.errors, testing::HasSubstr("static holds NVIDIA's own CUDA runtime"));
}

TEST_F(WholeProgram, CutlassGivesTheRealGpusBitsWithNoHazard) {
  const std::filesystem::path include =
      std::filesystem::path(environment_value("CUTLASS_PATH")) / "include";
  if (!std::filesystem::exists(include / "cutlass/cutlass.h"))
    GTEST_SKIP() << "CUTLASS_PATH does not name a folder with include/cutlass";
  for (const std::string name : {"cutlass_ampere", "cutlass_hopper"}) {
    if (name == "cutlass_ampere" && !thorough()) continue;
    const Outcome outcome =
        exec({"--flag=-DNDEBUG", "--flag=-expt-relaxed-constexpr", "--flag=-I" + include.string(),
              "--capture", name, "--json", "all.json", program(name + ".cu"), "256"});
    EXPECT_EQ(figures(outcome.output)["hash_256"], figures(recorded(name)).at("hash_256"));
    EXPECT_EQ(outcome.errors, "") << "CUTLASS has no hazard to warn of";
    const std::string workload =
        name + (name == "cutlass_ampere" ? "/0001-Kernel.yaml" : "/0001-device_kernel.yaml");
    const auto report = nlohmann::json::parse(
        start({"hgemmsim", "run", workload, "--check-races", "--json", "-"}).output);
    EXPECT_EQ(report.at("cycles"),
              nlohmann::json::parse(read_file(path("all.json")))["launches"][0]["cycles"]);
    EXPECT_EQ(report.at("hazards"), nlohmann::json::array());
  }
  if (!thorough()) return;
  // Blackwell sums as Hopper does, and both programs make the same inputs.
  const Outcome outcome =
      exec({"--gpu", "b200", "--flag=-DNDEBUG", "--flag=-expt-relaxed-constexpr",
            "--flag=-I" + include.string(), program("cutlass_blackwell.cu"), "256"});
  EXPECT_EQ(figures(outcome.output)["hash_256"],
            figures(recorded("cutlass_hopper")).at("hash_256"));
  EXPECT_EQ(outcome.errors, "");
}

}  // namespace
}  // namespace hgemmsim
