#include <gmock/gmock.h>

#include "sim/base/platform/files.hpp"
#include "validate/comparison.hpp"
#include "validate/gpu/profiler.hpp"

namespace hgemmsim {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(Reading, IsTheMedianAndTheRange) {
  EXPECT_THAT(summarise({110, 90, 100}), testing::FieldsAre(100, 20));
  EXPECT_THAT(summarise({1, 3}), testing::FieldsAre(2, 100));
}

TEST(ErrorSummary, GivesMeanBiasWorstAndRankOrder) {
  const ErrorSummary summary = summarise_errors({{.measured = 100, .simulated = 110},
                                                 {.measured = 125, .simulated = 100},
                                                 {.measured = 200, .simulated = 200},
                                                 {.measured = 200, .simulated = 204}});
  EXPECT_NEAR(summary.mean_percent, 8, 1e-9);
  EXPECT_NEAR(summary.bias_percent, -2, 1e-9);
  EXPECT_EQ(summary.worst, 1U);
  EXPECT_EQ(summary.pairs, 5);
  EXPECT_EQ(summary.pairs_in_order, 4);
}

TEST(BitDifference, CountsStepsAcrossZero) {
  BufferSpec spec;
  spec.shape = {2, 2};
  const std::vector<std::uint16_t> simulated = {0x3c00, 0x3c00, 0x0000, 0x0002};
  const std::vector<std::uint16_t> measured = {0x3c00, 0x3c00, 0x8000, 0x8003};
  const auto bytes = [](const auto& values) { return std::as_bytes(std::span(values)); };
  EXPECT_FALSE(find_bit_difference(spec, bytes(measured), bytes(measured)));
  const BitDifference difference =
      find_bit_difference(spec, bytes(simulated), bytes(measured)).value();
  EXPECT_EQ(difference.differing, 2U);
  EXPECT_THAT(difference.first, ElementsAre(1, 0));
  EXPECT_EQ(difference.largest_ulps, 5U);
}

TEST(ProfilerCsv, SkipsLogsUnitsAndMissingValues) {
  const auto rows = parse_profiler_csv(R"csv(==PROF== Connected to process 7
"ID","Block Size","a.max","b.ratio"
"","","cycle",""
"0","(32, 8, 1)","1,234,567","0.25"
"1","(32, 8, 1)","12","n/a"
)csv");
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_THAT(rows[0], ElementsAre(Pair("ID", 0), Pair("a.max", 1234567), Pair("b.ratio", 0.25)));
  EXPECT_FALSE(rows[1].contains("b.ratio"));
}

TEST(CaseList, CrossesShapesAndRefusesAnAmbiguousOne) {
  const ScratchFolder folder;
  const auto read = [&](const std::string& text) {
    write_file(folder.path() / "cases.yaml", text);
    return read_case_list(folder.path() / "cases.yaml");
  };
  const auto cases = read(
      "cases:\n- {workload: naive, shapes: [1x2x3, '4,5,6'], params: {beta: 1}}\n- workload: "
      "w.yaml");
  ASSERT_EQ(cases.size(), 3U);
  EXPECT_THAT(cases[1].overrides, ElementsAre("M=4", "N=5", "K=6", "beta=1"));
  EXPECT_EQ(cases[2].workload, folder.path() / "w.yaml");
  for (const char* bad : {"cases: [{workload: naive, shapes: [4,5,6]}]", "cases: []",
                          "{version: 2, cases: [{workload: naive}]}"})
    EXPECT_THAT([&] { read(bad); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("cases.yaml:1: ")));
}

}  // namespace
}  // namespace hgemmsim
