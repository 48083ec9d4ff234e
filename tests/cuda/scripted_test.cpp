// `hgemmsim exec` on a program that needs no toolkit.
#include <algorithm>

#include "tests/cuda/scripted_test.hpp"

namespace hgemmsim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Words times(int count, const Words& steps) {
  Words all;
  while (count-- > 0) all = all + steps;
  return all;
}

TEST_F(Scripted, CopiesTakeWhatTheHostKeysSay) {
  const Words both = {"stream 1", "in 1000000", "stream 2", "out 500000"};
  EXPECT_NEAR(microseconds({"in 1000000"}), 100, 1e-3);
  EXPECT_NEAR(microseconds({"out 1000000"}), 200, 1e-3);
  EXPECT_NEAR(microseconds({"pageable 1000000"}), 500, 1e-3);
  EXPECT_NEAR(microseconds(both), 100, 1e-3);
  EXPECT_NEAR(microseconds(both, {"host.duplex_rate=10"}), 150, 1e-3);
  EXPECT_NEAR(microseconds({"in 1000", "in 1000"}, {"host.copy_latency=3us"}), 9.2, 1e-3);
  EXPECT_NEAR(microseconds({"event"}, {"host.event_time=2us"}), 4, 1e-3);
  EXPECT_NEAR(microseconds({"launch set 1", "launch set 1"}, {"host.call_time=50us"}), 103, 1.5);
  EXPECT_NEAR(microseconds({"in 1000000", "wait"}, {"host.wake_latency=7us"}), 107, 1e-3);
  EXPECT_EQ(printed_by({"allocate 2000000", "allocate 2000000"}, {"--set", "dram.size=7MiB"}),
            "cuMemAlloc_v2: 2\n");
}

TEST_F(Scripted, StreamsOverlapUnlessAnEventOrTheDefaultStreamOrdersThem) {
  const std::string spin = "launch spin 198000";
  const double alone = microseconds({spin});
  EXPECT_NEAR(alone, 100, 4);
  EXPECT_NEAR(microseconds({"stream 1", spin, spin}), 2 * alone, 2);
  EXPECT_NEAR(microseconds({"stream 1", spin, "stream 2", spin, "stream 3", "in 900000"}), alone,
              2);
  EXPECT_NEAR(microseconds({"stream 1", spin, "event", "stream 2", "await", spin}), 2 * alone, 2);
  EXPECT_NEAR(microseconds({"stream 1", spin, "stream 0", spin, "stream 2", spin}), 3 * alone, 3);
  const Words one_block_each = {"sm.max_blocks=1"};
  EXPECT_NEAR(microseconds({"stream 1", spin + " 3", "stream 2", spin + " 2"}, one_block_each),
              2 * alone, 4);
}

TEST_F(Scripted, TheTraceHasATrackForEachStream) {
  printed_by({"stream 1", "in 4000", "launch add 1", "stream 2", "out 4000"},
             {"--perfetto", "trace.json"});
  std::map<int, std::string> tracks;
  Words slices;
  for (const auto trace = nlohmann::json::parse(read_file(path("trace.json")));
       const auto& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
    if (event["ph"] == "X")
      slices.push_back(tracks.at(event["tid"].get<int>()) + ": " +
                       event["name"].get<std::string>());
  }
  EXPECT_THAT(slices, testing::IsSupersetOf({"Stream 1: Copy to the device", "Stream 1: add",
                                             "Stream 2: Copy from the device"}));
}

TEST_F(Scripted, ALoopIsSimulatedTwiceAndKeepsItsValuesAndTimes) {
  const std::vector<std::tuple<Words, std::string, std::string>> loops = {
      {{"launch set 7"}, "7", "ttrrrr"},
      {{"launch add 2"}, "22", "tteeee"},
      {{"put 10", "launch loop 1"}, "11", "tteeee"},
      {{"launch loop 1"}, "16", "ttteee"},
      {{"launch loop 0"}, "16", "tttttt"},
      {{"launch set 1", "launch add 1"}, "2", "ttteeeeeeeee"}};
  for (const auto& [turn, result, expected] : loops) {
    SCOPED_TRACE(turn.back());
    const Words steps = Words{"put 10"} + times(6, turn) + Words{"show"};
    EXPECT_EQ(printed_by(steps, {"--time-all"}), result + "\n");
    const double simulated = summary()["launches"].back()["cycles"];
    EXPECT_EQ(efforts(), std::string(expected.size(), 't'));
    EXPECT_EQ(printed_by(steps), result + "\n");
    EXPECT_EQ(efforts(), expected);
    EXPECT_NEAR(summary()["launches"].back()["cycles"], simulated, 0.01 * simulated);
  }
}

TEST_F(Scripted, ARepeatNoticesWhatChangedMeanwhile) {
  const Words settled = times(3, {"launch print 0"});
  EXPECT_EQ(printed_by(settled + Words{"put 5", "launch print 0", "show"}),
            "saw 000\nsaw 000\nsaw 000\nsaw 005\n5\n");
  EXPECT_EQ(efforts(), "ttre");
  printed_by(times(4, {"launch loop 1"}) + Words{"put 500", "launch loop 1"});
  EXPECT_EQ(efforts(), "tttet");
  EXPECT_GT(summary()["launches"][4]["cycles"].get<int>(),
            summary()["launches"][3]["cycles"].get<int>() + 2000);
}

TEST_F(Scripted, FastReachesEachLaunchAndKeepsItsValues) {
  EXPECT_EQ(printed_by({"launch add 2", "launch add 3", "show"}, {"--fast", "--reports", "each"}),
            "5\n");
  EXPECT_TRUE(nlohmann::json::parse(read_file(path("each/0002-add.json"))).contains("fast"));
}

TEST_F(Scripted, TheSummaryMarksEstimates) {
  const Words fast = {"--fast", "--fast-budget", "2000"};
  const Outcome run = hgemmsim(command({"launch set 2", "launch square 500 500"}, fast));
  EXPECT_THAT(run.errors, testing::AllOf(testing::HasSubstr("The program took an estimated "),
                                         testing::ContainsRegex("\n  square [^\n]* estimated\n"),
                                         testing::ContainsRegex("\n  set [^\n]*%\n")));
  EXPECT_FALSE(summary()["launches"][0].contains("estimated"));
  EXPECT_EQ(summary()["launches"][1].at("estimated"), true);
}

TEST_F(Scripted, AnEstimateWithAUselessErrorBarIsNotGiven) {
  const Outcome run = hgemmsim(command({"launch add 3 5000"}, {"--fast", "--fast-budget", "2000"}));
  EXPECT_THAT(run.errors, testing::HasSubstr("the error bar of its sample is too wide"));
  EXPECT_FALSE(summary()["launches"][0].contains("estimated"));
}

TEST_F(Scripted, TimingOnlySkipsValuesAndKeepsEveryTime) {
  const Words steps = times(4, {"launch add 2"}) + Words{"launch spin 3000", "show"};
  EXPECT_EQ(printed_by(steps), "8\n");
  const nlohmann::json full = summary()["launches"];
  EXPECT_EQ(printed_by(steps, {"--timing-only"}), "0\n");
  EXPECT_EQ(efforts(), "ttrrt");
  for (std::size_t i = 0; i < full.size(); ++i)
    EXPECT_EQ(summary()["launches"][i]["cycles"], full[i]["cycles"]);
  expect_refusal(2, command(steps, {"--timing-only", "--capture", "saved"}), {"no values"});
}

TEST_F(Scripted, TimingOnlyComputesTheValuesThatALaterLaunchBranchesOn) {
  const Words steps = {"launch set 400", "launch add 50", "launch add 50", "launch loop 0", "show"};
  printed_by(steps);
  const nlohmann::json cycles = summary()["launches"][3]["cycles"];
  const Outcome run = hgemmsim(command(steps, {"--timing-only", "-q"}));
  EXPECT_EQ(run.output, "501\n");
  EXPECT_EQ(run.errors, "");
  EXPECT_EQ(summary()["launches"][3]["cycles"], cycles);
}

TEST_F(Scripted, TimingOnlyLeavesUnrelatedLaunchesSkipped) {
  const Words steps = {"launch set 400", "swap", "launch set 5", "launch loop 0",
                       "show",           "swap", "show"};
  EXPECT_EQ(printed_by(steps), "6\n400\n");
  EXPECT_EQ(printed_by(steps, {"--timing-only"}), "6\n0\n");
}

TEST_F(Scripted, FastTimingOnlyNeverComputesALargeLaunch) {
  const Words steps = {"launch set 400 20000", "launch loop 0", "show"};
  EXPECT_EQ(printed_by(steps, {"--timing-only", "--fast"}), "401\n");
  const Outcome run =
      hgemmsim(command(steps, {"--timing-only", "--fast", "--fast-budget", "1000"}));
  EXPECT_EQ(run.output, "1\n");
  EXPECT_THAT(run.errors, HasSubstr("launch 2 (loop): its time may be wrong"));
}

TEST_F(Scripted, TimingOnlyWarnsIfThoseValuesCanNoLongerBeComputed) {
  const Outcome overwritten =
      hgemmsim(command({"launch set 400", "put 0", "launch loop 0", "show"}, {"--timing-only"}));
  EXPECT_EQ(overwritten.output, "1\n");
  EXPECT_THAT(overwritten.errors, HasSubstr("launch 2 (loop): its time may be wrong"));
  EXPECT_THAT(
      hgemmsim(command({"managed", "launch set 400", "launch loop 0"}, {"--timing-only"})).errors,
      HasSubstr("its time may be wrong"));
}

TEST_F(Scripted, L2StaysWarmUntilAFillPushesItOut) {
  printed_by({"launch add 1", "launch add 2", "clear 4000000", "launch add 3"},
             {"--reports", "each", "--set", "l2.size=2560KiB"});
  std::vector<bool> read_dram;
  for (const char* name : {"0001-add.json", "0002-add.json", "0003-add.json"})
    read_dram.push_back(
        nlohmann::json::parse(read_file(path("each") / name))["counters"]["dram_read_bytes"] > 0);
  EXPECT_THAT(read_dram, ElementsAre(true, false, true));
}

TEST_F(Scripted, TheFilterChoosesReports) {
  const Words steps = Words{"launch add 1"} + times(5, {"launch set 1"});
  const auto reported = [&](const Words& filter) {
    std::filesystem::remove_all(path("each"));
    printed_by(steps, filter + Words{"--reports", "each"});
    Words names;
    for (const auto& file : std::filesystem::directory_iterator(path("each"))) {
      if (file.path().extension() == ".txt") names.push_back(file.path().stem());
    }
    std::ranges::sort(names);
    return names;
  };
  EXPECT_THAT(reported({}), ElementsAre("0001-add", "0002-set", "0003-set"));
  EXPECT_THAT(reported({"--kernel", "ad"}), ElementsAre("0001-add"));
  EXPECT_THAT(reported({"--kernel", "set", "--launch", "1, 5-6"}),
              ElementsAre("0005-set", "0006-set"));
  EXPECT_THAT(hgemmsim(command(steps, {"--launch", "9"})).errors,
              HasSubstr("none of the program's 6 launches"));
  EXPECT_THAT(hgemmsim(command(steps)).errors, testing::ContainsRegex("Occupancy.*set +5 +2 "));
  EXPECT_EQ(hgemmsim(command(steps, {"-q"})).errors, "");
}

TEST_F(Scripted, APageExplainsEachLaunchAndChangesNoTime) {
  const Words steps = {"launch add 1", "launch follow 0"};
  printed_by(steps);
  const nlohmann::json unwatched = summary();
  if (hgemmsim(command(steps, {"--reports", "each"})).errors.find("no pages") != std::string::npos)
    GTEST_SKIP() << "the charting library is not installed";
  EXPECT_EQ(summary(), unwatched);
  EXPECT_THAT(read_file(path("each/0002-follow.html")), HasSubstr("mad.lo.u32 %r2"));
}

TEST_F(Scripted, ACapturedLaunchRunsOnItsOwnWithItsPointersAndVariables) {
  EXPECT_EQ(printed_by({"factor 3", "launch follow 0", "clear 4000000", "launch follow 0", "show"},
                       {"--launch", "2", "--capture", "saved", "--set", "l2.size=2560KiB"}),
            "609\n");
  const nlohmann::json report =
      report_of({"saved/0002-follow.yaml", "--gpu", source("tests/cli/data/small-gpu.yaml"),
                 "--set", "l2.size=2560KiB", "--dump", "allocation_1=data"});
  EXPECT_EQ(report["cycles"], summary()["launches"][1]["cycles"]);
  EXPECT_EQ(read_file(path("data")).substr(0, 2), "\x61\x02");
  EXPECT_THAT(read_file(path("saved/0002-follow.yaml")), HasSubstr("holds_addresses: true"));
}

TEST_F(Scripted, CaptureOnlySavesEachLaunchAndRunsNone) {
  const Words steps = {"factor 3", "launch follow 0", "launch follow 0", "show"};
  const std::string untouched = printed_by({"show"});
  EXPECT_NE(printed_by(steps), untouched);
  const nlohmann::json first = summary()["launches"][0];
  EXPECT_EQ(printed_by(steps, {"--capture", "saved", "--capture-only"}), untouched);
  EXPECT_EQ(efforts(), "cc");
  EXPECT_FALSE(summary()["launches"][0].contains("cycles"));
  const nlohmann::json report =
      report_of({"saved/0002-follow.yaml", "--gpu", source("tests/cli/data/small-gpu.yaml")});
  EXPECT_EQ(report["cycles"], first["cycles"]);
  expect_refusal(2, command(steps, {"--capture-only"}), {"needs --capture"});
}

TEST_F(Scripted, NoResultDependsOnTheThreads) {
  const Words steps = {"put 3", "launch print 0 9", "stream 1", "launch spin 5000 6", "in 9000",
                       "wait"};
  const std::string printed = printed_by(steps, {"--threads", "1"});
  const nlohmann::json first = summary();
  EXPECT_EQ(printed_by(steps, {"--threads", "3"}), printed);
  EXPECT_EQ(summary(), first);
}

TEST_F(Scripted, WhatGoesWrongIsNamedAndSetsTheStatus) {
  const auto expect = [&](const Words& steps, int status, const std::string& output,
                          const std::string& error) {
    const Outcome outcome = hgemmsim(command(steps));
    EXPECT_EQ(outcome.status, status) << outcome.errors;
    EXPECT_EQ(outcome.output, output);
    EXPECT_THAT(outcome.errors, HasSubstr(error));
  };
  expect({"call cuArrayCreate_v2"}, 2, "cuArrayCreate_v2: 801\n",
         "cuArrayCreate_v2 fails with cudaErrorNotSupported");
  expect({"call cuGetExportTable"}, 2, "cuGetExportTable: 801\n", "nvcc -cudart shared");
  expect({"launch sample 0"}, 2, "cuLaunchKernel: 801\n", "tex");
  expect({"shrink 2", "launch set 1", "wait", "allocate 4"}, 1,
         "cuCtxSynchronize: 700\ncuMemAlloc_v2: 700\n",
         "out of bounds, at byte 0 of buffer allocation_5");
  expect({"launch add 1 0"}, 0, "cuLaunchKernel: 1\n", "a grid must have 1 to");
  expect({"exit 42"}, 42, "", "The program took");
  expect({"crash"}, 143, "", "signal 15");
  expect({"fork", "show"}, 0, "cuCtxSynchronize: 3\n0\n", "a forked process");
}

TEST_F(Scripted, EachGpuTellsItsOwnComputeCapability) {
  for (const auto& [gpu, expected] :
       {std::pair{"v100", "7.0 0\n"}, {"t4", "7.5 0\n"}, {"h100", "9.0 32768000\n"}}) {
    EXPECT_EQ(output_of({"exec", "--gpu", gpu, "--", SCRIPTED_PROGRAM,
                         source("tests/cuda/programs/kernels.ptx"), "capability"}),
              expected);
  }
}

TEST_F(Scripted, AScriptMayStartSeveralProgramsAndKeepsItsArguments) {
  const Outcome outcome =
      hgemmsim({"exec", "-q", "--json", "all.json", "--", "sh", "-c",
                R"("$0" "$1" "launch add 4" show; "$0" "$1" "launch add 5" show; echo "$2|$3")",
                SCRIPTED_PROGRAM, source("tests/cuda/programs/kernels.ptx"), "--help", ""});
  EXPECT_EQ(outcome.output, "4\n5\n--help|\n") << outcome.errors;
  EXPECT_EQ(efforts(), "tt");
}

TEST_F(Scripted, BadInputIsRefusedBeforeTheProgramStarts) {
  write_file(path("notes.txt"), "");
  expect_refusal(2, {"exec"}, {"PROGRAM is missing"});
  expect_refusal(2, {"exec", "--", "./absent"}, {"./absent: there is no such program"});
  expect_refusal(2, {"exec", "notes.txt"}, {"neither a program nor a .cu file", "-- python"});
  expect_refusal(2, {"exec", source("tests/cuda/programs/plain.cu")}, {"nvcc"});
  expect_refusal(2, command({"show"}, {"--launch", "3-1"}), {"--launch", "'3-1'"});
  expect_refusal(2, command({"show"}, {"--flag", "-DX"}), {"only a .cu file"});
  expect_refusal(2, command({"show"}, {"--capture", "notes.txt/saved"}),
                 {"cannot make this folder"});
  expect_refusal(2, command({"show"}, {"--perfetto", "all.json"}), {"two outputs"});
}

}  // namespace
}  // namespace hgemmsim
