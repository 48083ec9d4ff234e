#include "sim/workload/stored_listing.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

TEST_F(Cli, AStoreOutOfBoundsNamesItsLineAndThread) {
  expect_refusal(1,
                 {"run", workload_for("store_vector"), "--param", "NUMBER=112", "--json", "a.json"},
                 {"student.cu:42", "block (0, 0, 0)", "thread (37, 0, 0)", "0x", "data"});
  EXPECT_FALSE(std::filesystem::exists(path("a.json")));
}

TEST_F(Cli, AMisalignedVectorNamesItsLineAndThread) {
  expect_refusal(1, {"run", workload_for("store_vector"), "--param", "NUMBER=8"},
                 {"student.cu:42", "thread (1, 0, 0)", "aligned"});
}

TEST_F(Cli, TimingOnlyAndTracingFindFaultsToo) {
  const std::string workload = workload_for("store_vector");
  expect_refusal(1, {"run", workload, "--param", "NUMBER=112", "--timing-only"}, {"student.cu:42"});
  expect_refusal(1, {"trace", workload, "--param", "NUMBER=112", "-o", "a.zst"}, {"student.cu:42"});
  EXPECT_FALSE(std::filesystem::exists(path("a.zst")));
}

TEST_F(Cli, ABlockTooBigForTheSmGivesBothAmounts) {
  expect_refusal(2,
                 {"run", workload_for("nothing"), "--param", "THREADS=1024", "--set",
                  "sm.max_block_threads=512"},
                 {"1024", "512"});
  expect_refusal(2, {"run", "mma-pipelined", "--set", "shared.max_block_size=64KiB"},
                 {"98304", "65536"});
}

TEST_F(Cli, AKernelWithoutItsBarriersFailsItsCheck) {
  std::string code = read_text_file(source("traces/listings/tiled.sm_90a.ptx"));
  for (std::size_t at = 0; (at = code.find("\nbar.sync", at)) != std::string::npos;)
    code.insert(at + 1, "//");
  write_file(path("tiled.ptx"), code);
  std::string workload = read_text_file(source("kernels/tiled.yaml"));
  write_file(path("racy.yaml"), workload.replace(workload.find("tiled.cu"), 8, "tiled.ptx"));
  const Outcome outcome = hgemmsim({"run", "racy.yaml", "--mnk", "64", "--isa", "ptx"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, testing::HasSubstr("WRONG: row"));
}

TEST_F(Cli, AWrongProductIsReportedAndFails) {
  workload_for("nothing");
  write_file(path("wrong.yaml"), R"(source: cases.ptx
kernel: nothing
grid: [1]
block: [32]
buffers:
  A: {type: f16, shape: [8, 8], init: random}
  C: {type: f16, shape: [8, 8]}
args: [C, 0]
gemm: C = A * A
)");
  const Outcome outcome = hgemmsim({"run", "wrong.yaml", "--json", "-"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(nlohmann::json::parse(outcome.output)["check"]["passed"], false);
  EXPECT_EQ(nlohmann::json::parse(outcome.output)["check"]["verdict"], "wrong");
  EXPECT_THAT(outcome.errors, testing::HasSubstr("failed its check"));
}

TEST_F(Cli, AnInconclusiveCheckSaysWhyAndDoesNotFail) {
  const Outcome outcome =
      hgemmsim({"run", "lessons/tile-f16", "--param", "K=32768", "--json", "report.json"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, testing::ContainsRegex("Result +inconclusive: "));
  EXPECT_THAT(outcome.errors,
              testing::HasSubstr("warning: the check of the result is inconclusive"));
  const auto check = nlohmann::json::parse(read_file(path("report.json")))["check"];
  EXPECT_EQ(check["passed"], true);
  EXPECT_EQ(check["verdict"], "inconclusive");
  EXPECT_THAT(check["reason"].get<std::string>(), testing::HasSubstr("f16 sums of 32,768 terms"));
}

TEST_F(Cli, BuffersThatTheGpuCannotHoldGetAWarning) {
  const Words run = {"run", "wmma", "--mnk", "16,16,32768", "--timing-only", "--set"};
  EXPECT_THAT(hgemmsim(run + Words{"dram.size=2MiB"}).errors,
              testing::HasSubstr("but h100 has only 2.00 MiB of memory (dram.size)"));
  EXPECT_THAT(hgemmsim(run + Words{"dram.size=3MiB"}).errors,
              testing::Not(testing::HasSubstr("dram.size")));
}

TEST_F(Cli, WarpsAtDifferentBarriersStopAtOnce) {
  expect_refusal(1, {"run", workload_for("two_barriers")},
                 {"warp 0 waits at barrier 2", "warp 1 waits at barrier 1"});
}

TEST_F(Cli, AnEndlessLoopMeetsALimitThatCanBeRaised) {
  const Words run = {"run", workload_for("count_to"), "--max-warp-instructions"};
  expect_refusal(1, run + Words{"100000"}, {"--max-warp-instructions", "cases.ptx:"});
  expect_refusal(1, run + Words{"1000", "--param", "NUMBER=2000"}, {"--max-warp-instructions"});
  output_of(run + Words{"4000", "--param", "NUMBER=2000"});
}

/// Writes a kernel that takes one parameter of this PTX type, and a workload for it.
void write_kernel(const std::filesystem::path& workload, const std::string& name,
                  const std::string& type, const std::string& body) {
  write_file(workload.parent_path() / "k.ptx",
             ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry " + name + "(.param " +
                 type + " p) {\n" + body + "\nret;\n}\n");
  write_file(workload, "{source: k.ptx, params: {I: 2, F: 2.0}, grid: [1], block: [1], args: [" +
                           std::string(type == ".f32" ? "I" : "F") + "]}");
}

TEST_F(Cli, ANumberOfTheWrongKindIsNotReinterpreted) {
  for (const char* name : {"plain", "_Z5scaleILi4EEvf"}) {
    write_kernel(path("k.yaml"), name, ".f32", "");
    expect_refusal(2, {"run", "k.yaml"}, {"k.yaml:1", "'I' is an integer", "with a decimal point"});
    output_of({"run", "k.yaml", "--param", "I=0"});
  }
  write_kernel(path("k.yaml"), "_Z5counti", ".u32", "");
  expect_refusal(2, {"run", "k.yaml"}, {"'F' is a float", "without a decimal point"});
}

TEST_F(Cli, MessagesNameAKernelAsItsSourceDoes) {
  const Words run = {"run", "k.yaml", "--param", "I=0"};
  write_kernel(path("k.yaml"), "_Z5scaleILi4EEvf", ".f32", "trap;");
  expect_refusal(1, run, {"in scale<4>, instruction"});
  write_kernel(path("k.yaml"), "_Z5scaleILi4EEvf", ".f32", "pmevent 1;");
  expect_refusal(2, run, {"kernel 'scale<4>' cannot run"});
}

TEST_F(Cli, PtxStandsInForSassThatCannotRunUnlessSassWasAskedFor) {
  if (!installed_toolkit()) GTEST_SKIP() << "nvcc, ptxas or nvdisasm is not installed";
  write_kernel(path("k.yaml"), "k", ".b32", "fence.proxy.alias;");
  const Words run = {"hgemmsim", "run", "k.yaml", "--json", "-"};
  const Outcome outcome = start(run);
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(nlohmann::json::parse(outcome.output)["isa"], "ptx");
  EXPECT_THAT(outcome.errors, testing::HasSubstr("Trying its PTX instead"));
  EXPECT_EQ(start(run + Words{"--isa", "sass"}).status, 2);
}

TEST_F(Cli, AVerySlowMemoryIsNoHang) {
  EXPECT_GT(report_of({"naive", "--mnk", "8", "--set", "dram.latency=100000"})["cycles"], 70'000);
}

TEST_F(Cli, AGpuThatLacksAUnitRefusesTheKernel) {
  expect_refusal(2, {"run", "mma-pipelined", "--gpu", "v100"}, {"mma_m16n8k16"});
  expect_refusal(2, {"run", "wmma", "--set", "tensor.units=0"}, {"tensor.units", "HMMA"});
}

}  // namespace
}  // namespace hgemmsim
