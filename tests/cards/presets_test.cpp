// The presets that were not measured here: their rates, their bits, and what they say of
// themselves.
#include "sim/base/text.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/session.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

using testing::HasSubstr;

std::string product_of(const std::string& kernel, const std::string& gpu_name, Isa isa) {
  const GpuConfig gpu = load_gpu(gpu_name);
  const Workload workload = load_workload(kernel, mnk_overrides("256x256x128"), gpu.sm.count);
  const RunResult result = Session(gpu).run({workload, {.isa = isa}});
  EXPECT_FALSE(result.report.has_hazards());
  return result.buffers[workload.buffer_index("C")].hash();
}

// No card confirms what the SASS of these targets means, so both readers must give a known card's
// bits.
TEST(Presets, GiveTheBitsOfTheCardThatSumsAlikeFromBothReaders) {
  for (const auto& [gpu, sibling] :
       {std::pair{"rtx3090", "a100"}, {"rtx4090", "a100"}, {"rtx5090", "h100"}, {"b200", "h100"}}) {
    for (const char* kernel :
         {"naive", "tiled", "register-tiled", "wmma", "double-buffered", "mma-pipelined"}) {
      const std::string expected = product_of(kernel, sibling, Isa::sass);
      for (const Isa isa : {Isa::sass, Isa::ptx})
        EXPECT_EQ(product_of(kernel, gpu, isa), expected) << kernel << " on " << gpu;
    }
  }
  for (const char* kernel : {"tcgen05", "tcgen05-pairs"}) {
    for (const Isa isa : {Isa::sass, Isa::ptx})
      EXPECT_EQ(product_of(kernel, "b200", isa), product_of("wgmma", "h100", Isa::sass)) << kernel;
  }
}

class Cards : public Cli {};

TEST_F(Cards, ReachTheirDatasheetsRateForF32Sums) {
  for (const auto& [gpu, peak] :
       {std::pair{"rtx3090", 71.0}, {"rtx4090", 165.2}, {"l4", 121.0}, {"rtx5090", 209.5}}) {
    const auto report =
        report_of({"mma-pipelined", "--gpu", gpu, "--mnk", "128x128x8192", "--timing-only"});
    EXPECT_NEAR(report["throughput"]["peak_tflops"], peak, 0.5) << gpu;
    const double of_one_sm =
        report["throughput"]["share_of_peak"].get<double>() * load_gpu(gpu).sm.count;
    EXPECT_THAT(of_one_sm, testing::AllOf(testing::Gt(0.7), testing::Lt(1))) << gpu;
  }
}

TEST_F(Cards, SayHowFarTheyCanBeTrustedInEveryReport) {
  const std::string list = output_of({"list"});
  EXPECT_THAT(list, testing::ContainsRegex("h200 +measured by this project: "));
  EXPECT_THAT(list, testing::ContainsRegex("rtx4090 +compared with published runs: "));
  EXPECT_THAT(list, testing::ContainsRegex("l4 +described from a datasheet only"));
  const Words small = {"tiled", "--mnk", "32", "--gpu", "b200"};
  for (const char* command : {"run", "profile", "sweep", "bottleneck"})
    EXPECT_THAT(output_of(Words{command} + small), HasSubstr("is compared with published runs"))
        << command;
  EXPECT_THAT(output_of(Words{"compare"} + small + Words{"--gpu", "l4"}),
              testing::AllOf(HasSubstr("b200 is compared"), HasSubstr("l4 is described")));
  EXPECT_EQ(report_of(small)["trust"]["level"], "compared");
  EXPECT_EQ(report_of(small + Words{"--set", "sm.count=16"})["trust"]["level"], "derived");
}

TEST_F(Cards, TheErrorForAnUnknownNameHoldsADescriptionThatRuns) {
  const Outcome outcome = hgemmsim({"run", "tiled", "--gpu", "rtx4070"});
  ASSERT_EQ(outcome.status, 2);
  write_file(path("rtx4070.yaml"), outcome.errors.substr(outcome.errors.find("  extends:")));
  const auto report = report_of({"wmma", "--mnk", "64", "--gpu", "rtx4070"});
  EXPECT_NEAR(report["memory"]["peak_dram_gb_per_s"], 504, 1);
  EXPECT_THAT(report["trust"]["evidence"].get<std::string>(), HasSubstr("changed from rtx4090"));
}

TEST_F(Cards, DoNotEmulateEightBitProductsBeforeHopper) {
  std::string ptx = read_file(source("tests/study/data/float8.ptx"));
  write_file(path("float8.ptx"), ptx.replace(ptx.find("sm_89"), 5, "sm_80"));
  write_file(path("float8.yaml"), read_file(source("tests/study/data/float8.yaml")));
  expect_refusal(2, {"run", "float8.yaml", "--isa", "ptx", "--gpu", "rtx3090"}, {"mma_fp8"});
}

TEST_F(Cards, OccupancyNamesTensorMemoryOnlyWhereItIsALimit) {
  EXPECT_THAT(output_of({"occupancy", "tcgen05", "--gpu", "b200"}),
              testing::Not(testing::ContainsRegex("\n +any")));
  std::string ptx = read_file(source("tests/study/data/narrow-pair.ptx"));
  const std::size_t relinquish = ptx.find("  tcgen05.relinquish");
  write_file(path("narrow-pair.ptx"),
             ptx.erase(relinquish, ptx.find('\n', relinquish) - relinquish));
  write_file(path("narrow-pair.yaml"), read_file(source("tests/study/data/narrow-pair.yaml")));
  EXPECT_THAT(output_of({"occupancy", "narrow-pair.yaml", "--gpu", "b200"}),
              testing::ContainsRegex("tensor memory .* 1  ← the limit"));
}

TEST_F(Cards, RefuseCodeOfAnotherArchitectureByName) {
  expect_refusal(2, {"run", "wgmma", "--gpu", "b200"},
                 {"needs wgmma, which the b200 lacks", "try --gpu h100 or h200"});
  expect_refusal(2, {"run", "tcgen05", "--gpu", "rtx5090"}, {"tcgen05", "which the rtx5090 lacks"});
  expect_refusal(2, {"run", source("tests/study/data/narrow-pair.yaml"), "--isa", "ptx"},
                 {"sm_100a", "h100"});
  expect_refusal(
      2, {"run", source("tests/study/data/float8.yaml"), "--isa", "ptx", "--gpu", "rtx3090"},
      {"sm_89", "rtx3090"});
}

}  // namespace
}  // namespace hgemmsim
