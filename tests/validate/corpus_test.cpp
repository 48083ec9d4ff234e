// The recorded runs on which the manual's accuracy figures rest.
#include "tests/cli/cli_test.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using Corpus = Cli;

TEST_F(Corpus, MeasurementsAreThoseOfThePresentKernelsAndCaseLists) {
  for (const std::string gpu : {"h100", "h200"}) {
    const Measurements measurements =
        read_measurements(source("validate/measurements/" + gpu + "-corpus.json"));
    EXPECT_EQ(load_measured_workloads(measurements).size(), 79U);
    for (const auto& [list, count] : {std::pair{"corpus.yaml", 79U}, {"corpus-small.yaml", 52U}}) {
      const std::vector<Case> cases = read_case_list(source(std::string("validate/") + list));
      EXPECT_EQ(select_measurements(measurements, cases).size(), count);
    }
  }
}

TEST_F(Corpus, SmallCasesHaveTheBitsAndNearlyTheCyclesOfBothGpusWithoutAToolkit) {
  write_file(path("small.yaml"), R"(cases:
  - {workload: corpus/tiled-16, shapes: [100x200x300]}
  - {workload: corpus/wmma-direct, shapes: [256x256x256]}
  - {workload: corpus/wmma-staged, shapes: [256x256x256]}
  - {workload: corpus/mma-4-stages, shapes: [256x256x256]}
  - {workload: corpus/wgmma-256-4-stages, shapes: [768x768x768]}
  - {workload: corpus/transpose-padded, params: {N: 1024}}
  - {workload: corpus/sum-sequential, params: {N: 262144}}
)");
  for (const std::string gpu : {"h100", "h200"}) {
    const Outcome outcome =
        start({"HGEMMSIM_NVCC=none", "HGEMMSIM_PTXAS=none", "hgemmsim", "validate",
               "--measurements", gpu + "-corpus", "--cases", "small.yaml", "--counters",
               "--max-mean-error", "4", "--max-error", "10"});
    EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
    EXPECT_THAT(outcome.output, HasSubstr("Bits: 7 of 7 cases"));
    EXPECT_THAT(outcome.output, ContainsRegex("global_load_sectors +6 +0.0% "));
  }
}

class EditedCorpus : public Cli {
 protected:
  Outcome validate() const {
    write_file(path("edited.json"), file.dump());
    return start({"hgemmsim", "validate", "--measurements", "edited.json", "--counters"});
  }

  static nlohmann::json one_small_case() {
    auto json = nlohmann::json::parse(read_file(source("validate/measurements/h100-corpus.json")));
    std::erase_if(json["cases"].get_ref<nlohmann::json::array_t&>(), [](const auto& next) {
      return next["workload"] != "corpus/wmma-direct" || next["params"][0] != "M=256";
    });
    return json;
  }

  nlohmann::json file = one_small_case();
  nlohmann::json& measured = file["cases"][0];
};

TEST_F(EditedCorpus, AShortenedHashStillTellsOtherBitsApart) {
  for (const auto& [hash, status] :
       {std::pair{"7e3cd547b066beb3", 0}, {"7e3cd547b066beb4", 1}, {"7e3cd547b066beb", 1}}) {
    measured["output_hashes"]["C"] = hash;
    EXPECT_EQ(validate().status, status) << hash;
  }
}

TEST_F(EditedCorpus, ErrorsOfCountersAndStallsFollowTheMeasurements) {
  EXPECT_THAT(validate().output, HasSubstr("Top stall reason: 1 of 1 cases"));
  auto& instructions = measured["cold"]["counters"]["warp_instructions"];
  instructions = 2 * instructions.get<double>();
  measured["cold"]["warp_stalls"]["drain"] = 1000;
  const std::string output = validate().output;
  EXPECT_THAT(output, ContainsRegex("warp_instructions +1 +50.0% +-50.0% +corpus/wmma-direct"));
  EXPECT_THAT(output, HasSubstr("Top stall reason: 0 of 1 cases"));
}

TEST_F(Corpus, AnEstimateIsComparedAtASizeThatOnlyItReaches) {
  EXPECT_THAT(output_of({"validate", "--measurements", "h100-large", "--fast", "persistent",
                         "--mnk", "8192", "--max-error", "8"}),
              testing::HasSubstr("persistent 8192x8192x8192"));
}

}  // namespace
}  // namespace hgemmsim
