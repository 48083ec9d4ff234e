// Files as a release wrote or took them. They never change: every later release must open them.
#include "sim/workload/stored_listing.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

class StoredFiles : public Cli {
 protected:
  void SetUp() override {
    std::filesystem::copy(source("tests/formats/version-1"), path(""),
                          std::filesystem::copy_options::recursive);
  }
  nlohmann::json json_of(const Words& words) const {
    return nlohmann::json::parse(output_of(words + Words{"--json", "-"}));
  }
};

TEST_F(StoredFiles, AWholeDescriptionKeepsItsValuesAndGainsLaterKeys) {
  const auto keys =
      nlohmann::json::parse(output_of({"config", "show", "gpu.yaml", "--json"})).flatten();
  const auto stored = nlohmann::json::parse(read_file(path("gpu.json"))).flatten();
  ASSERT_GT(stored.size(), 150U);
  for (const auto& key : stored.items()) EXPECT_EQ(keys.at(key.key()), key.value()) << key.key();
}

TEST_F(StoredFiles, AWorkloadGivesItsResultFromEachKindOfCode) {
  for (const char* workload : {"ptx.yaml", "sass.yaml"}) {
    EXPECT_EQ(report_of({workload, "--gpu", "gpu.yaml", "--dump", "C=now.npy"})["check"]["passed"],
              true);
    EXPECT_EQ(read_file(path("now.npy")), read_file(path("c.npy"))) << workload;
  }
}

TEST_F(StoredFiles, BothFormsOfATraceHoldTheRunThatAReportTellsOf) {
  const auto stored = nlohmann::json::parse(read_file(path("report.json")))["counters"];
  for (const char* trace : {"run.trace", "run.trace.zst"}) {
    const auto counters = report_of({trace, "--gpu", "gpu.yaml"})["counters"];
    for (const char* name : {"thread_instructions", "global_load_sectors"})
      EXPECT_EQ(counters[name], stored[name]) << trace;
  }
}

TEST_F(StoredFiles, AStudyPlansItsShapesAndItsResultsCanBeCompared) {
  EXPECT_THAT(output_of({"sweep", "study.yaml", "--dry-run"}),
              testing::ContainsRegex("(hgemmsim run [^\n]*\n){4}"));
  const auto time_in = [&](const char* file, const char* place) {
    return nlohmann::json::parse(read_file(path(file)))[nlohmann::json::json_pointer(place)]
        .get<double>();
  };
  EXPECT_DOUBLE_EQ(json_of({"compare", "report.json", "row.jsonl:1"})["speedup"],
                   time_in("report.json", "/time_us") / time_in("row.jsonl", "/report/time_us"));
}

TEST_F(StoredFiles, WhatARealGpuDidIsStillCompared) {
  const auto cases = json_of(
      {"validate", "--measurements", "measurements.json", "--cases", "cases.yaml"})["cases"];
  ASSERT_EQ(cases.size(), 1U);
  EXPECT_THAT(cases[0].dump(), testing::HasSubstr("18507"));
}

TEST_F(StoredFiles, ReadingsOfMicrobenchmarksAreStillCompared) {
  if (!installed_toolkit()) GTEST_SKIP() << "the microbenchmarks need the CUDA Toolkit";
  EXPECT_THAT(
      start({"hgemmsim", "microbench", "--readings", "readings.json", "fadd_latency"}).output,
      testing::HasSubstr("2 readings of an NVIDIA H100"));
}

}  // namespace
}  // namespace hgemmsim
