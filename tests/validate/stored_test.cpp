#include <functional>

#include "sim/workload/stored_listing.hpp"
#include "tests/cli/cli_test.hpp"
#include "validate/gpu/real_gpu.hpp"
#include "validate/like_with_like.hpp"
#include "validate/measure.hpp"

namespace hgemmsim {
namespace {

class Stored : public Cli {
 protected:
  /// Writes the committed measurements, changed, and gives the arguments that use one case of them.
  Words validate_edited(const std::function<void(nlohmann::json&)>& edit) const {
    auto file = nlohmann::json::parse(read_file(committed));
    edit(file);
    write_file(path("edited.json"), file.dump());
    return Words{"validate", "--measurements", "edited.json"} + first_case;
  }

  const std::string committed = source("validate/measurements/h100.json");
  const Words first_case = {"naive", "--mnk", "17x33x65"};
  const Words validate = {"validate", "--measurements", "H100"};
};

TEST_F(Stored, MeasurementsAreThoseOfThePresentLadder) {
  const Measurements measurements = read_measurements(committed);
  const std::vector<Case> ladder = ladder_cases_for(measurements.device);
  EXPECT_EQ(load_measured_workloads(measurements).size(), ladder.size());
  EXPECT_EQ(select_measurements(measurements, ladder).size(), ladder.size());
}

TEST_F(Stored, TheyAreUsedWithoutAGpuOrAToolkit) {
  const Words bare = {"HGEMMSIM_LIBCUDA=none", "HGEMMSIM_NVCC=none", "HGEMMSIM_PTXAS=none",
                      "hgemmsim"};
  const Outcome outcome = start(bare + Words{"validate", "--mnk", "256x256x256", "--markdown"});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, testing::HasSubstr("| mma-pipelined 256x256x256 | "));
  EXPECT_THAT(outcome.output, testing::HasSubstr("Bits: 13 of 13 cases"));

  const Outcome measure = start(bare + Words{"measure"});
  EXPECT_EQ(measure.status, 2);
  EXPECT_THAT(measure.errors, testing::HasSubstr("there is no NVIDIA GPU here"));
}

TEST_F(Stored, LimitsSetTheExitStatus) {
  const double simulated = report_of(first_case)["cycles"];
  const Words command = validate_edited(
      [&](auto& file) { file["cases"][0]["cold"]["cycles"]["median"] = simulated / 0.9; });
  EXPECT_THAT(output_of(command), testing::HasSubstr("-10.0%"));
  for (const char* limit : {"--max-error", "--max-mean-error"}) {
    EXPECT_EQ(hgemmsim(command + Words{limit, "11"}).status, 0);
    EXPECT_EQ(hgemmsim(command + Words{limit, "9"}).status, 1);
  }
}

TEST_F(Stored, UnlikeThingsAreNotCompared) {
  expect_refusal(2, validate + Words{"--gpu", "a100"},
                 {"compute capability 80, not 90", "SM count 108, not 132"});
  expect_refusal(2, validate + Words{"--gpu", "h200"}, {"L2 size in KiB"});
  expect_refusal(2, validate + Words{"naive", "--mnk", "3"},
                 {"naive was not measured with M=3 N=3 K=3", "M=17 N=33 K=65"});
  expect_refusal(2, {"validate", "--measurements", "t4"},
                 {"no stored measurements of 't4'", "h100"});
  expect_refusal(2, validate_edited([](auto& file) { file["cases"][0]["code_hash"] = "0"; }),
                 {"must be measured again"});
  expect_refusal(2, validate_edited([](auto& file) { file["cases"][0].erase("cold"); }),
                 {"not made with cold caches"});
}

TEST_F(Stored, ADamagedFileIsRefused) {
  expect_refusal(2, validate_edited([](auto& file) { file["version"] = 2; }), {"version 1, not 2"});
  expect_refusal(2, validate_edited([](auto& file) { file["cases"].clear(); }), {"no case"});
  expect_refusal(2, validate_edited([](auto& file) { file["device"].erase("name"); }),
                 {"edited.json", "'name'"});
  expect_refusal(
      2, validate_edited([](auto& file) { file["cases"][0]["cold"]["cycles"]["median"] = 0; }),
      {"not positive"});
  write_file(path("cut.json"), read_file(committed).substr(0, 500));
  expect_refusal(2, {"validate", "--measurements", "cut.json"}, {"cut.json", "line"});
}

TEST_F(Stored, ListShowsKernelsWithTheirRulesAndGpus) {
  EXPECT_THAT(output_of({"list"}),
              testing::ContainsRegex("naive .* any\n.*K % 64 == 0\n.*h100 .* sm_90a"));
  const auto list = nlohmann::json::parse(output_of({"list", "--json", "-"}));
  EXPECT_EQ(list["kernels"][0]["name"], "naive");
  EXPECT_EQ(list["kernels"][0]["gpus"].size(), list["gpus"].size());
}

using LiveGpu = Cli;

TEST_F(LiveGpu, GivesTheSimulatorsBits) {
  try {
    if (!built_in_gpu_for(RealGpu().info())) GTEST_SKIP() << "no built-in GPU describes this one";
  } catch (const NoGpuError& error) {
    GTEST_SKIP() << error.what();
  }
  if (!installed_toolkit()) GTEST_SKIP() << "a GPU takes cubins, which need the CUDA Toolkit";
  EXPECT_THAT(output_of({"validate", "--measurements", "live", "--timer", "events", "tiled",
                         "wmma-staged", "--mnk", "17x33x65"}),
              testing::HasSubstr("Bits: 2 of 2 cases"));
}

}  // namespace
}  // namespace hgemmsim
