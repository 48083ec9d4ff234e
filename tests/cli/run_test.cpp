#include <cstdlib>
#include <cstring>

#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Compares with a stored file, or with HGEMMSIM_UPDATE_GOLDEN=1 replaces it.
void expect_golden(const std::string& file, const std::string& text) {
  if (std::getenv("HGEMMSIM_UPDATE_GOLDEN") != nullptr) write_file(file, text);
  EXPECT_EQ(text, read_file(file))
      << "If the change is meant: HGEMMSIM_UPDATE_GOLDEN=1 tools/test.sh -R Golden";
}

TEST_F(Cli, GoldenReports) {
  const Words run = {"run",        "wmma-staged", "--mnk",
                     "256,256,64", "--gpu",       source("tests/cli/data/small-gpu.yaml")};
  const std::string text = output_of(run + Words{"--json", "report.json"});
  expect_golden(source("tests/cli/data/golden-report.txt"),
                text.substr(0, text.rfind("\nSimulated in")));

  auto json = nlohmann::ordered_json::parse(read_file(path("report.json")));
  for (const char* key : {"host", "simulator_version", "counter_definitions"}) json.erase(key);
  // Its last digits follow the host's order of summing.
  json["check"].erase("relative_error");
  json["check"].erase("tolerance_used");
  expect_golden(source("tests/cli/data/golden-report.json"), json.dump(2) + "\n");
}

TEST_F(Cli, AReportIsPlainTextOffATerminalAndComesAlone) {
  const Outcome outcome = hgemmsim({"run", "tiled", "--mnk", "32"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("TFLOP/s"));
  EXPECT_THAT(outcome.output, Not(HasSubstr("\033")));
  EXPECT_EQ(outcome.errors, "");
}

TEST_F(Cli, NothingOutsideHostDependsOnTheThreads) {
  for (const Words& run : {Words{"mma-pipelined", "--mnk", "512,384,128"},
                           Words{"tiled", "--mnk", "70,90,40", "--set", "sm.count=8"},
                           Words{workload_for("wait_for_flag"), "--param", "BLOCKS=9"}}) {
    const auto report = report_of(run + Words{"--threads", "1"});
    EXPECT_EQ(report_of(run + Words{"--threads", "2"}), report);
    EXPECT_EQ(report_of(run + Words{"--threads", "7"}), report);
  }
}

TEST_F(Cli, CountersAddUp) {
  const auto report = report_of({"wmma-staged", "--mnk", "256"});
  const auto count = [&](const char* name) { return report["counters"].at(name).get<double>(); };
  EXPECT_EQ(count("l1_hit_sectors") + count("l1_miss_sectors"), count("global_load_sectors"));
  EXPECT_EQ(count("l2_hit_sectors") + count("l2_miss_sectors"), count("l2_sectors"));
  EXPECT_EQ(count("issued_slots") + count("stalled_slots") + count("idle_slots"),
            report["cycles"].get<double>() * 132 * 4);
  EXPECT_EQ(count("tensor_multiply_adds"), 256 * 256 * 256);
  double per_instruction = 0;
  for (const double cycles : report["warp_stalls"]) per_instruction += cycles;
  EXPECT_NEAR(per_instruction, count("warp_cycles") / count("warp_instructions"), 1e-9);
}

TEST_F(Cli, TenInstructionsOfAFullWarpAreThreeHundredAndTwentyOfItsThreads) {
  write_file(path("ten.trace"),
             "hgemmsim trace 1\nwarp 0\nnop\nnop\nnop\nnop\nnop\nnop\nnop\nnop\nnop\nexit\n");
  const auto report = report_of({"ten.trace"});
  EXPECT_EQ(report["counters"]["warp_instructions"], 10);
  EXPECT_EQ(report["counters"]["thread_instructions"], 320);
  for (const auto& counter : report["counters"].items())
    EXPECT_NE(report["counter_definitions"].at(counter.key()).at("unit"), "");
}

TEST_F(Cli, MemoryGrowsWithNeitherTheGridNorK) {
  const auto peak = [&](const std::string& sizes) {
    // The address sanitizer would otherwise hold on to what has been freed.
    const Outcome outcome =
        start({"ASAN_OPTIONS=quarantine_size_mb=0", "hgemmsim", "run", "wmma-staged", "--mnk",
               sizes, "--timing-only", "--threads", "1", "--set", "sm.count=8", "--set",
               "l2.size=1280KiB", "--json", "-"});
    return nlohmann::json::parse(outcome.output)["host"]["peak_memory_bytes"].get<double>();
  };
  const double small = peak("512,512,256");
  EXPECT_LT(peak("5120,512,256"), 1.25 * small);
  EXPECT_LT(peak("512,512,2560"), 1.25 * small);
}

TEST_F(Cli, NoKernelBeatsTheRooflineOfItsGpu) {
  const auto catalogue = nlohmann::json::parse(output_of({"list", "--json", "-"}));
  for (const auto& kernel : catalogue["kernels"]) {
    for (const char* starved : {"tensor.k=2", "dram.bus_width=960"}) {
      const auto report = report_of(
          {kernel["name"], "--mnk", "128,128,64", "--timing-only", "--gpu",
           kernel["name"].get<std::string>().starts_with("tcgen05") ? "b200" : "h100", "--set",
           "sm.count=2", "--set", "sm.gpcs=1", "--set", "launch.overhead=0", "--set", starved});
      EXPECT_LE(report["throughput"]["share_of_peak"], 1) << kernel["name"];
      EXPECT_LE(report["memory"]["dram_gb_per_s"], report["memory"]["peak_dram_gb_per_s"]);
    }
  }
}

TEST_F(Cli, ARaggedShapeGivesTheProductOrTheKernelsRule) {
  for (const char* shape : {"1,1,1", "2,4,3", "17,33,65"}) {
    for (const char* kernel : {"naive", "tiled"})
      EXPECT_EQ(report_of({kernel, "--mnk", shape})["check"]["passed"], true) << kernel << shape;
    expect_refusal(2, {"run", "mma-pipelined", "--mnk", shape}, {"M % 128 == 0"});
  }
}

TEST_F(Cli, AWarmRunHasFreshInputsAndFindsThemInL2) {
  const Words run = {"naive", "--mnk", "64", "--param", "beta=1.0"};
  const auto cold = report_of(run + Words{"--dump", "C=cold.bin"});
  const auto warm = report_of(run + Words{"--dump", "C=warm.bin", "--warm"});
  EXPECT_TRUE(read_file(path("warm.bin")) == read_file(path("cold.bin")));
  EXPECT_LT(warm["cycles"], cold["cycles"]);
  EXPECT_GE(cold["counters"]["dram_read_bytes"], 3 * 64 * 64 * 2);
  EXPECT_EQ(warm["counters"]["dram_read_bytes"], 0);
}

TEST_F(Cli, ABlockThatWaitsOnAnotherBlocksFlagFinishes) {
  output_of({"run", workload_for("wait_for_flag"), "--param", "BLOCKS=4", "--param", "NUMBER=77",
             "--dump", "data=data.bin"});
  std::array<std::uint32_t, 6> words{};
  std::memcpy(words.data(), read_file(path("data.bin")).data(), sizeof words);
  EXPECT_THAT(words, ElementsAre(3, 77, 77, 77, 77, 0));
}

TEST_F(Cli, TimingOnlyFollowsValuesThroughATableInSharedMemory) {
  const Words sizes = {"--param", "THREADS=256", "--param", "NUMBER=4"};
  const auto of_zeros = report_of(Words{workload_for("follow_table")} + sizes);
  const Words run = Words{workload_for("follow_table", "random")} + sizes;
  const auto with_values = report_of(run);
  const auto timing_only = report_of(run + Words{"--timing-only"});
  EXPECT_GT(with_values["counters"]["shared_wavefronts"],
            of_zeros["counters"]["shared_wavefronts"]);
  EXPECT_EQ(timing_only["cycles"], with_values["cycles"]);
  EXPECT_EQ(timing_only["counters"], with_values["counters"]);
}

TEST_F(Cli, TimingOnlyGivesTheSameCyclesAndNoCheck) {
  const Words run = {"mma-pipelined", "--mnk", "256"};
  const auto timing_only = report_of(run + Words{"--timing-only"});
  EXPECT_EQ(timing_only["cycles"], report_of(run)["cycles"]);
  EXPECT_FALSE(timing_only.contains("check"));
}

TEST_F(Cli, OnlyABranchOnTheLaneSplitsAWarp) {
  const auto counters_of = [&](const char* kernel, const char* number) {
    return report_of({workload_for(kernel), "--param", number})["counters"];
  };
  const auto missing = [](const nlohmann::json& counters) {
    return 32 * counters["warp_instructions"].get<int>() -
           counters["thread_instructions"].get<int>();
  };
  const auto by_lane = counters_of("if_else", "NUMBER=1");
  EXPECT_EQ(by_lane["divergent_branches"], 2);
  EXPECT_GE(missing(by_lane), 2 * 24 * 16);
  EXPECT_EQ(missing(by_lane) % 16, 0);

  const auto by_warp = counters_of("if_else", "NUMBER=32");
  EXPECT_EQ(by_warp["divergent_branches"], 0);
  EXPECT_EQ(missing(by_warp), 0);

  const auto predicated = counters_of("predicated", "NUMBER=1");
  EXPECT_EQ(predicated["divergent_branches"], 0);
  EXPECT_EQ(missing(predicated), 0);
  EXPECT_EQ(predicated["thread_instructions"].get<int>() - 2 * 16,
            predicated["enabled_thread_instructions"]);
}

}  // namespace
}  // namespace hgemmsim
