// Programs that call cuBLAS, under `hgemmsim exec`, against what an H100 did.
#include <fmt/format.h>

#include "sim/base/text.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/workload/blas_kernels.hpp"
#include "tests/agreement/toolchain.hpp"
#include "tests/cli/cli_test.hpp"
#include "tests/thorough.hpp"

namespace hgemmsim {
namespace {

using testing::HasSubstr;
using testing::Not;

class Cublas : public Cli {
 protected:
  void SetUp() override {
    for (const char* tool : {"nvcc", "ptxas", "nvdisasm"}) {
      if (!find_tool(tool)) GTEST_SKIP() << "there is no " << tool;
    }
  }

  Outcome exec(const Words& options, const std::string& program, const Words& arguments) const {
    return start(
        Words{"hgemmsim", "exec", "--threads", "1", "--flag=-lcublas", "--flag=-lcublasLt"} +
        options + Words{source(program)} + arguments);
  }
  Outcome check(const Words& options, const Words& groups) const {
    return exec(options, "validate/blas/check.cu", groups);
  }

  /// What this group of check.cu printed on an H100, with this library.
  static std::string recorded(const std::string& group) {
    const std::string text = read_text_file(source("validate/blas/check-h100.txt"));
    const std::size_t start = text.find("[" + group + "]");
    const std::size_t end = text.find("\n[", start);
    return text.substr(start, end == std::string::npos ? end : end + 1 - start);
  }
};

class CublasGroup : public Cublas, public testing::WithParamInterface<const char*> {};

TEST_P(CublasGroup, GivesTheBitsOfAnH100WithNoHazard) {
  const Outcome outcome = check({"-q"}, {GetParam()});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.output, recorded(GetParam()));
  EXPECT_THAT(outcome.errors, Not(HasSubstr("warning")));
}

INSTANTIATE_TEST_SUITE_P(All, CublasGroup,
                         testing::Values("f16", "f16-f32", "bf16", "tf32", "f32", "f64", "tiles",
                                         "epilogues", "functions", "graphs"));

TEST_F(Cublas, EightBitFloatsGiveTheBitsOfAnH100AndAreRightElsewhere) {
  EXPECT_EQ(exec({"-q"}, "validate/blas/float8.cu", {}).output,
            read_text_file(source("validate/blas/float8-h100.txt")));
  for (const char* gpu : {"rtx4090", "b200"}) {
    const Outcome outcome = exec({"-q", "--gpu", gpu}, "validate/blas/float8.cu", {});
    EXPECT_EQ(outcome.status, 0) << gpu << outcome.output << outcome.errors;
    EXPECT_THAT(outcome.output, HasSubstr("scaled rows: right"));
  }
}

TEST_F(Cublas, IsRightOnTheOtherGpus) {
  for (const std::string& gpu :
       Words{"a100", "v100"} + (thorough() ? Words{"t4", "rtx5090", "b200"} : Words{})) {
    const Outcome outcome = check({"-q", "--gpu", gpu}, {"f16", "bf16"});
    EXPECT_EQ(outcome.status, 0) << gpu << outcome.output << outcome.errors;
    EXPECT_THAT(outcome.output, HasSubstr("bf16 single 1x1x1 NN: right"));
    EXPECT_THAT(outcome.errors, Not(HasSubstr("warning")));
  }
}

TEST_F(Cublas, UsesTheKernelsThatAChangedGpuCanRun) {
  const auto with = [&](const std::string& change) {
    return exec({"--summary", "--timing-only", "--set", "sm.count=2", "--set", change},
                "validate/blas/benchmark.cu", {"256", "256", "256", "NN"});
  };
  EXPECT_THAT(with("sm.max_warps=64").errors, HasSubstr("wgmma_128x256"));
  for (const char* change :
       {"sm.registers=32768", "sm.max_warps=8",
        "isa.features=[mma_m16n8k16, ldmatrix, cp_async, stmatrix, mbarrier, tma, wgmma]"}) {
    const Outcome outcome = with(change);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_THAT(outcome.errors, HasSubstr("hgemmsim_blas_w"));
    EXPECT_THAT(outcome.errors, Not(HasSubstr("CUBLAS_STATUS")));
  }
  const Outcome outcome = with("sm.registers=2048");
  EXPECT_THAT(outcome.errors, testing::ContainsRegex("error: cublas.*no room for any kernel"));
}

TEST_F(Cublas, InvalidCallsGetNvidiasStatusAndAWarning) {
  const Outcome outcome = check({"-q"}, {"errors"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output, recorded("errors"));
  EXPECT_THAT(outcome.errors,
              HasSubstr("CUBLAS_STATUS_INVALID_VALUE: a leading dimension must be"));
}

TEST_F(Cublas, AnythingElseFailsByName) {
  const Outcome outcome = exec({"-q"}, "tests/blas/programs/unsupported.cu", {});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.output, fmt::format("{0}{0}{0}", "CUBLAS_STATUS_NOT_SUPPORTED\n"));
  for (const char* name :
       {"cublasSdot_v2 fails", "cudaDataType 3", "cublasLtMatrixTransformDescCreate fails"})
    EXPECT_THAT(outcome.errors, HasSubstr(name));
}

TEST_F(Cublas, EveryReportSaysWhoseKernelsWereTimed) {
  const Outcome outcome = check({"--reports", "reports", "--json", "summary.json"}, {"graphs"});
  const std::string note(kBlasNote);
  EXPECT_THAT(outcome.errors, HasSubstr(".\n" + note));
  EXPECT_THAT(outcome.errors, HasSubstr("hgemmsim_blas_*: " + note));
  EXPECT_EQ(nlohmann::json::parse(read_file(path("summary.json")))["launches"][0]["note"], note);
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(path("reports"))) {
    EXPECT_THAT(read_file(file.path()), HasSubstr("own cuBLAS kernels")) << file.path();
    ++files;
  }
  EXPECT_EQ(files, 6);
}

TEST_F(Cublas, TimingOnlyComputesNoProduct) {
  EXPECT_THAT(check({"--summary", "--timing-only"}, {"graphs"}).errors,
              HasSubstr("skipped the values of 2 of 2 launches"));
}

TEST_F(Cublas, TakesNearlyTheTimeOfNvidias) {
  const std::string text = read_text_file(source("validate/blas/h100.csv"));
  for (const std::string shape : {"512,512,512,NN", "16,4096,4096,TN", "4096,4096,4096,NN"}) {
    const auto cells = split(std::string_view(text).substr(text.find("\n" + shape) + 1), ',');
    const Words options = cells[0] == "4096" ? Words{"--fast"} : Words{};
    const Outcome outcome =
        exec(Words{"-q", "--timing-only"} + options, "validate/blas/benchmark.cu",
             Words(cells.begin(), cells.begin() + 4));
    const double simulated = std::stod(outcome.output.substr(outcome.output.rfind(' ')));
    EXPECT_NEAR(simulated / std::stod(std::string(cells[4])), 1, 0.1) << shape;
  }
}

TEST_F(Cublas, TheLessonsSmallerTileIsQuicker) {
  const std::string command =
      "hgemmsim run library --mnk 256,1024,4096 --warm --param CLUSTER=1 --param TILE_M=64 --param "
      "TILE_N=64";
  EXPECT_THAT(read_text_file(source("docs/lessons/12-tuning.md")), HasSubstr("$ " + command));
  const Outcome outcome = start({"sh", "-c", command + " --json -"});
  EXPECT_NEAR(nlohmann::json::parse(outcome.output)["back_to_back_us"], 11, 1.5);
}

TEST_F(Cublas, GivesTheSameBitsThroughTheOldestPtxas) {
  if (!Toolchain::is_fetched("12.0")) GTEST_SKIP() << kNoToolchain;
  ASSERT_EQ(start({*find_tool("nvcc"), "-std=c++17", "-cudart=shared",
                   source("validate/blas/check.cu"), "-lcublas", "-lcublasLt", "-o", "check"})
                .status,
            0);
  const Toolchain toolchain("12.0");
  const Outcome outcome =
      start({"hgemmsim", "exec", "-q", "--isa", "sass", "--", "./check", "graphs"});
  EXPECT_EQ(outcome.output, recorded("graphs")) << outcome.errors;
}

}  // namespace
}  // namespace hgemmsim
