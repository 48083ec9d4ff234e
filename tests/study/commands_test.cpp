#include <fmt/format.h>

#include "sim/config/load_config.hpp"
#include "tests/study/small_gpu.hpp"
#include "tools/study/gpu_description.hpp"

namespace hgemmsim {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class StudyCli : public Cli {
 protected:
  json json_of(const Words& arguments) const {
    return json::parse(output_of(arguments + Words{"--json", "-"}));
  }

  /// Two SMs, each as busy as at a large size.
  const Words busy = {"persistent", "--mnk", "256x256x2048", "--set", "sm.count=2", "--warm"};
};

TEST_F(StudyCli, AShownDescriptionLoadsAsTheSameGpu) {
  for (const std::string& name : built_in_gpus() + Words{"what-if/two-dies"}) {
    write_file(path("shown.yaml"), output_of({"config", "show", name, "--set", "l2.size=1000001"}));
    EXPECT_THAT(
        study::differing_keys(load_gpu(path("shown.yaml")), load_gpu(name, {"l2.size=1000001"})),
        testing::IsEmpty())
        << name;
  }
  const json shown = json::parse(output_of({"config", "show", "a100", "--json"}));
  EXPECT_EQ(shown["keys"]["l2.size"], 40 << 20);
  EXPECT_FALSE(shown["keys"].contains("tma.latency"));
  EXPECT_NEAR(shown["peaks"]["tensor_tflops"], 312, 1);
}

TEST_F(StudyCli, ConfigListsDifferencesAndKeys) {
  const std::string differences = output_of({"config", "diff", "h100", "what-if/64-banks"});
  EXPECT_THAT(differences, testing::ContainsRegex(
                               "\nshared.banks +32 +64\n\nPeak.*\nShared memory, GB/s .* 2.00\n$"));
  EXPECT_THAT(output_of({"config", "keys", "L2.size"}), HasSubstr("l2.size: 50 MiB\n"));
  EXPECT_THAT(output_of({"config", "keys", "mshr"}), testing::StartsWith("l1.max_miss_sectors: "));
  expect_refusal(2, {"config", "keys", "l2.szie"}, {"did you mean 'l2.size'?"});
  expect_refusal(2, {"config", "shows"}, {"did you mean 'show'?"});
}

TEST_F(StudyCli, TheSchemaTakesEveryExampleAndCatchesMistakes) {
  constexpr const char* kPython = "/usr/bin/python3";
  if (start({kPython, "-c", "import jsonschema, yaml"}).status != 0)
    GTEST_SKIP() << "python3-jsonschema and python3-yaml are not installed";
  write_file(path("schema.json"), output_of({"config", "schema"}));
  write_file(path("shown.yaml"), output_of({"config", "show"}));
  Words files = {"shown.yaml"};
  for (const char* folder : {"configs", "configs/what-if"}) {
    for (const auto& entry : std::filesystem::directory_iterator(source(folder)))
      if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::string expected(files.size(), '1');
  for (const char* mistake : {"sm: {cuont: 1}", "sm.count: 0", "l2.size: 4 MB",
                              "pipes: {alu.latency: 1.5}", "sm.scheduler: x"}) {
    write_file(path(files.emplace_back(fmt::format("{}.yaml", files.size()))), mistake);
    expected += '0';
  }
  const Outcome outcome = start(Words{kPython, "-c", R"(
import json, jsonschema, sys, yaml
schema = json.load(open("schema.json"))
jsonschema.Draft7Validator.check_schema(schema)
for name in sys.argv[1:]:
    print(int(jsonschema.Draft7Validator(schema).is_valid(yaml.safe_load(open(name)))), end=""))"} +
                                files);
  EXPECT_EQ(outcome.output, expected) << outcome.errors;
}

TEST_F(StudyCli, CompareAccountsForTheWholeDifference) {
  const json result =
      json_of({"compare", "wmma-staged", "--mnk", "128", "--with", "shared.banks=8"});
  EXPECT_LT(result["speedup"], 0.95);
  EXPECT_EQ(result["keys"], json::parse(R"({"shared.banks": ["32", "8"]})"));
  EXPECT_EQ(result["cycles"][0], report_of({"wmma-staged", "--mnk", "128"})["cycles"]);
  for (const int side : {0, 1}) {
    double total = 0;
    for (const json& cause : result["time_us_by_cause"]) total += cause[side].get<double>();
    EXPECT_NEAR(total, result["time_us"][side], 1e-9);
  }
  EXPECT_THAT(output_of({"compare", "wmma", "--mnk", "64", "--with", "dram.latency=9x"}),
              HasSubstr("long_scoreboard rises"));
}

TEST_F(StudyCli, CompareTakesSavedResults) {
  output_of({"run", "wmma", "--mnk", "64", "--json", "a.json"});
  output_of(
      {"sweep", "wmma", "--mnk", "64", "--gpu", "t4", "--gpu", "a100", "--jsonl", "rows.jsonl"});
  const json live = json_of({"compare", "wmma", "--mnk", "64", "--gpu", "h100", "--gpu", "a100"});
  EXPECT_EQ(json_of({"compare", "a.json", "rows.jsonl:2"})["time_us_by_cause"],
            live["time_us_by_cause"]);
  EXPECT_THAT(output_of({"compare", "a.json", "wmma", "--mnk", "32"}),
              HasSubstr("different amounts"));
  write_file(path("other.json"), "[1]");
  expect_refusal(2, {"compare", "a.json", "other.json"}, {"other.json"});
  expect_refusal(2, {"compare", "a.json", "rows.jsonl:3"}, {"no point 3"});
  expect_refusal(2, {"compare", "wmma", "--gpu", "a100"}, {"A and B are the same"});
  expect_refusal(2, {"compare", "wmma", "wgmma", "--mnk", "64", "--gpu", "a100"},
                 {"which the a100 lacks"});
}

TEST_F(StudyCli, BottleneckFindsTheStarvedUnitAndThenTheNext) {
  const json starved =
      json_of({"bottleneck", "wmma", "--mnk", "64x64x256", "--set", "dram.latency=20x"});
  const json& first = starved["rounds"][0]["resources"][0];
  EXPECT_EQ(first["resource"], "dram_latency");
  EXPECT_EQ(first["main_cause"], "long_scoreboard");

  const json rounds = json_of(Words{"bottleneck", "--rounds", "2", "--resource", "l2_size",
                                    "--resource", "shared_bandwidth", "--resource", "tensor_rate"} +
                              busy)["rounds"];
  EXPECT_EQ(rounds[0]["resources"][0]["resource"], "tensor_rate");
  EXPECT_EQ(rounds[1]["resources"][0]["resource"], "shared_bandwidth");
  EXPECT_EQ(rounds[1]["time_us"], rounds[0]["resources"][0]["time_us"]);
  expect_refusal(2, {"bottleneck", "wmma", "--resource", "tensor_rat"}, {"'tensor_rate'"});
}

TEST_F(StudyCli, BottleneckSaysWhenItsTimesAreEstimates) {
  const Words search = {"bottleneck", "wgmma", "--resource", "tensor_rate", "--fast", "--mnk"};
  EXPECT_THAT(output_of(search + Words{"4096"}), HasSubstr("The times are estimates within"));
  EXPECT_THAT(output_of(search + Words{"128"}), testing::Not(HasSubstr("estimates")));
}

TEST_F(StudyCli, TheEstimateOfEnergyStaysNearTheBoards) {
  const Words check = {"energy", "wmma-staged", "--threads", "1", "--max-mean-error", "20"};
  EXPECT_THAT(output_of(check), HasSubstr("wmma-staged 2048x2048x256"));
  expect_refusal(2,
                 {"energy", "--measurements", source("validate/measurements/h100.json"), "--set",
                  "energy.idle_power=0"},
                 {"no energy.idle_power"});
}

TEST_F(StudyCli, TheSustainedTimeFollowsThePowerLimit) {
  const Words run = {"wgmma", "--mnk", "2048,2048,512", "--timing-only", "--set"};
  const json free = report_of(run + Words{"power.limit=5000W"});
  EXPECT_EQ(free["sustained"]["time_us"], free["back_to_back_us"]);
  const json limited = report_of(run + Words{"power.limit=300W"});
  EXPECT_EQ(limited["time_us"], free["time_us"]);
  EXPECT_GT(limited["sustained"]["time_us"], 1.1 * free["back_to_back_us"].get<double>());
  EXPECT_NEAR(limited["sustained"]["watts"], 300, 0.1);
  EXPECT_FALSE(report_of(run + Words{"power.limit=0"}).contains("sustained"));
  EXPECT_THAT(output_of(Words{"run"} + run + Words{"power.limit=100W"}),
              HasSubstr("over the limit"));
}

TEST_F(StudyCli, SweepsAndComparisonsShowTheSustainedTime) {
  EXPECT_THAT(output_of({"sweep", "wgmma", "--mnk", "1024", "--set", "power.limit=234W", "--vary",
                         "l2.ways=16", "--column", "sustained.watts", "--csv", "-"}),
              testing::AllOf(HasSubstr(",sustained.watts,"), HasSubstr(",234,")));
  EXPECT_THAT(output_of({"compare", "wgmma", "--mnk", "256", "--with", "power.limit=150W"}),
              HasSubstr("Sustained time"));
}

TEST_F(StudyCli, EnergyIsItsPartsAndAbsentWithoutCoefficients) {
  const Words run = {"wmma", "--mnk", "64", "--gpu", "a100"};
  EXPECT_FALSE(report_of(run).contains("energy"));
  const json report = report_of(
      run + Words{"--set", "energy.idle_power=50W", "--set", "energy.tensor_multiply_add=2pJ"});
  EXPECT_DOUBLE_EQ(report["energy"]["total_uj"],
                   50 * report["back_to_back_us"].get<double>() + 2e-6 * 64 * 64 * 64);
}

}  // namespace
}  // namespace hgemmsim
