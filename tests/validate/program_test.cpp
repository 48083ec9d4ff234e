// `hgemmsim validate -- PROGRAM` and `hgemmsim measure -- PROGRAM`.
#include <fmt/format.h>

#include <random>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/text.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "tests/cli/cli_test.hpp"
#include "tests/expect_error.hpp"
#include "validate/gpu/profiler.hpp"
#include "validate/launch_matching.hpp"

namespace hgemmsim {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// What ncu 2025.3.1 wrote for validate/programs/launches.cu, with cuBLAS, on an H100.
std::string real_log() {
  return read_file(data_folder() / "tests/validate/mock/launches-h100.log");
}

TEST(ProfiledLaunches, ARealLogIsRead) {
  const std::vector<ProgramLaunch> launches = parse_profiled_launches(real_log());
  ASSERT_EQ(launches.size(), 11);
  EXPECT_EQ(launches[2].kernel, "_Z8multiplyILi16EEvPKfS1_Pfi");
  EXPECT_EQ(launches[2].grid, (ProgramLaunch::Extents{8, 8, 1}));
  EXPECT_EQ(launches[2].block, (ProgramLaunch::Extents{16, 16, 1}));
  EXPECT_EQ(launches[2].cycles, 13591);
  EXPECT_DOUBLE_EQ(launches[2].time_us, 6.88);
}

TEST(ProfiledLaunches, ADamagedLogGivesWholeLaunchesOrAnError) {
  const std::string log = real_log().substr(0, 14000);
  const std::size_t rows = log.find("\n\"0\"");
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 150; ++round) {
    std::string damaged = log;
    constexpr std::string_view kLetters = "\",()-0e\n\xff ";
    damaged[round % 2 == 0 ? random() % log.size() : rows + random() % 90] =
        kLetters[random() % kLetters.size()];
    try {
      for (const ProgramLaunch& launch : parse_profiled_launches(damaged))
        EXPECT_GT(std::min({launch.cycles, launch.time_us, 1.0 * launch.grid[0]}), 0);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

/// Launches from words such as "a" and "b:2", whose number is the grid.
std::vector<ProgramLaunch> launches_of(std::string_view words) {
  std::vector<ProgramLaunch> launches;
  for (const std::string_view word : split(words, ' ')) {
    const std::vector<std::string_view> parts = split(word, ':');
    const std::string kernel(parts[0] == "ours" ? "hgemmsim_blas_wgmma" : parts[0]);
    const auto grid = static_cast<std::uint32_t>(parse_integer(parts.back()).value_or(1));
    launches.push_back({kernel, {grid, 1, 1}, {32, 1, 1}, 1000, 1});
  }
  return launches;
}

/// A letter for each match's kind, with the numbers of its launches unless they are 1 or 0.
std::string matching_of(const std::vector<ProgramLaunch>& measured, std::string_view simulated) {
  std::string text;
  for (const LaunchMatch& match : match_launches(measured, launches_of(simulated))) {
    text += "=~cC<>"[static_cast<int>(match.kind)];
    if (std::max(match.measured.count, match.simulated.count) > 1)
      text += fmt::format("{}{}", match.measured.count, match.simulated.count);
  }
  return text;
}

TEST(LaunchMatching, ExtraLaunchesDisturbNoLaterOne) {
  const auto matching = [](std::string_view measured, std::string_view simulated) {
    return matching_of(launches_of(measured), simulated);
  };
  EXPECT_EQ(matching("a b b b c", "a b c"), "==<<=");
  EXPECT_EQ(matching("a b c d x", "x a b c d"), ">====<");
  EXPECT_EQ(matching("a:1 a:1 a:2 a:2", "a:1 a:2 a:2 a:2"), "=<==>");
  EXPECT_EQ(matching("a b:2 c", "a b:3 c"), "=~=");
  EXPECT_EQ(matching("a", "b"), "<>");
  EXPECT_EQ(matching("_ZN14_GLOBAL__N__1a1kEv", "_ZN14_GLOBAL__N__2b1kEv"), "=");
  EXPECT_EQ(matching_of({}, "a"), ">");
}

TEST(LaunchMatching, CallsOfCublasArePaired) {
  std::vector<ProgramLaunch> real = parse_profiled_launches(real_log());
  real = {real.begin() + 5, real.begin() + 9};
  EXPECT_EQ(matching_of(real, "ours ours ours"), "ccc21");
  EXPECT_EQ(matching_of(real, "ours ours"), "C42");
  EXPECT_EQ(matching_of(launches_of("my_gemm nvjet_a cudnn_gemm a"), "my_gemm ours a"), "=c<=");
  EXPECT_EQ(matching_of(launches_of("nvjet_a a"), "a"), "<=");
}

TEST(ProgramRuns, RepeatsGiveMediansIfTheyAgree) {
  std::vector<ProgramRun> runs(3, {launches_of("a b")});
  runs[0].launches[1].cycles = 4000;
  runs[1].launches[1].cycles = 2000;
  EXPECT_EQ(median_run(runs).launches[1].cycles, 2000);
  EXPECT_EQ(median_run(runs).launches[1].spread_percent, 150);
  runs[2].launches = launches_of("a b:2");
  EXPECT_THAT(message_of([&] { median_run(runs); }), HasSubstr("differ from run to run"));
}

/// Validates tests/cuda/programs/scripted.cpp against the mock driver and the mock profiler.
class MockProgram : public Cli {
 protected:
  /// The profiler sees these kernels, each with 9,000 cycles when cold and 3,000 when warm.
  void profile(const Words& kernels) const {
    for (const auto& [flush, cycles] : {std::pair("1", "9,000"), {"0", "3,000"}}) {
      std::string log = R"("ID","Kernel Name","Block Size","Grid Size","gpu__time_duration.sum",)"
                        "\"sm__cycles_elapsed.max\"\n";
      for (const std::string& kernel : kernels)
        log += fmt::format(R"row("0","{}","(1, 1, 1)","(1, 1, 1)","2500","{}"{})row", kernel,
                           cycles, "\n");
      write_file(path(std::string("log.") + flush), log);
    }
  }
  static Words program(const Words& steps) {
    return Words{"--", SCRIPTED_PROGRAM, source("tests/cuda/programs/kernels.ptx")} + steps;
  }
  Outcome on_gpu(const Words& settings, const Words& arguments) const {
    return start(Words{std::string("HGEMMSIM_LIBCUDA=") + MOCK_DRIVER, "MOCK_LOG=log",
                       "HGEMMSIM_NCU=" + source("tests/validate/mock/ncu"), "MOCK_OUTPUT=10\\n"} +
                 settings + Words{"hgemmsim"} + arguments);
  }

  const Words twice = program({"launch add 5", "launch add 5", "show"});
};

TEST_F(MockProgram, CachesAreComparedLikeWithLike) {
  profile({"add", "add"});
  const auto second_launch = [&](const Words& options) {
    const Outcome outcome = on_gpu({}, Words{"validate", "--json", "-"} + options + twice);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    const json matches = json::parse(outcome.output).at("matches");
    const double first = matches.at(0)["simulated"][0]["cycles"];
    const double real = matches.at(1)["measured"][0]["cycles"];
    const double ours = matches.at(1)["simulated"][0]["cycles"];
    EXPECT_DOUBLE_EQ(matches.at(1)["error_percent"], 100 * (ours / real - 1));
    return std::pair(real, ours - first);
  };
  EXPECT_EQ(second_launch({}), std::pair(9000.0, 0.0));
  EXPECT_THAT(second_launch({"--warm"}), testing::Pair(3000, testing::Lt(-100)));
}

TEST_F(MockProgram, AStoredRunNeedsNoGpu) {
  profile({"add", "add"});
  const Outcome live = on_gpu({}, Words{"validate", "--save", "saved.json"} + twice);
  EXPECT_THAT(live.output, HasSubstr("(live), cold caches"));
  EXPECT_THAT(live.output, HasSubstr("Exit status: 0 on both\nOutput: the same\n"));
  ASSERT_EQ(on_gpu({}, Words{"measure", "-o", "run.json"} + twice).status, 0);
  EXPECT_EQ(json::parse(read_file(path("run.json")))["launches"],
            json::parse(read_file(path("saved.json")))["launches"]);
  const Words stored = {"validate", "--measurements", "run.json"};
  const Outcome later = start(Words{"hgemmsim"} + stored + twice);
  EXPECT_EQ(later.output.substr(later.output.find('\n')),
            live.output.substr(live.output.find('\n')));
  EXPECT_THAT(hgemmsim(stored + program({"launch add 6"})).errors, HasSubstr("another command"));
  expect_refusal(2, stored + Words{"--warm"} + twice, {"not measured with warm caches"});
  expect_refusal(2, stored + Words{"--gpu", "a100"} + twice, {"does not describe the measured"});
  expect_refusal(2, stored + program({"launch sample"}), {"could not run the whole program"});
  expect_refusal(
      2, Words{"validate", "--measurements", source("validate/measurements/h100.json")} + twice,
      {"not a file from `hgemmsim measure -- PROGRAM`"});
  expect_refusal(2, stored, {"measure WORKLOAD`; it holds hgemmsim program measurements"});
}

TEST_F(MockProgram, DifferencesAreShownAndFailWhereAsked) {
  const auto expect = [&](int status, const Words& settings, const Words& options,
                          const std::string& phrase) {
    const Outcome outcome = on_gpu(settings, Words{"validate"} + options + twice);
    EXPECT_EQ(outcome.status, status) << phrase;
    EXPECT_THAT(outcome.output + outcome.errors, HasSubstr(phrase));
  };
  profile({"add", "add"});
  expect(1, {"MOCK_STATUS=3"}, {}, "Exit status: 3 on the GPU, 0 in the simulator");
  expect(0, {"MOCK_OUTPUT=11\\n"}, {}, R"(Line 1: "11" on the GPU, "10" in the simulator)");
  expect(1, {"MOCK_OUTPUT=10\\n\\0377"}, {"--same-output"}, "on the GPU, nothing in the simulator");
  expect(0, {"MOCK_STATUS=3"}, {"--timing-only"}, "Exit status and output: not compared");
  expect(1, {}, {"--max-error", "1"}, "launch 1, add is off by -");
  expect(1, {}, {"--max-mean-error", "1"}, "the mean error is");
  profile({"add", "extra", "add"});
  expect(0, {}, {}, "only on the GPU");
  expect(1, {}, {"--max-error", "99"}, "launches without a counterpart");
  profile({"other"});
  expect(1, {}, {}, "no launch is the same in both runs");
  write_file(path("log.1"), "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission\n");
  expect(2, {}, {}, "ERR_NVGPUCTRPERM");
}

TEST_F(Cli, AProgramWithCublasAgreesWithItsRunsOnAnH100) {
  for (const char* tool : {"nvcc", "ptxas", "nvdisasm"}) {
    if (!find_tool(tool)) GTEST_SKIP() << "there is no " << tool;
  }
  const auto headers = std::filesystem::canonical(*find_tool("nvcc")).parent_path() / "../include";
  if (!std::filesystem::exists(headers / "cublas_v2.h")) GTEST_SKIP() << "there is no cublas_v2.h";
  for (const auto& [caches, arguments] : {std::pair("cold", Words{}), {"warm", {"3"}}}) {
    const Outcome outcome =
        start(Words{"hgemmsim", "validate", "--measurements",
                    source(fmt::format("validate/programs/recorded/launches-{}.json", caches)),
                    "--flag=-DWITH_CUBLAS", "--flag=-lcublas", "--same-output", "--max-mean-error",
                    "8", "--json", "-", "--", source("validate/programs/launches.cu")} +
              arguments);
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    const json comparison = json::parse(outcome.output);
    EXPECT_EQ(comparison.at("caches"), caches);
    EXPECT_EQ(comparison.at("compared"), 7);
    EXPECT_EQ(comparison.at("cublas").at("compared"), 3);
  }
}

TEST_F(MockProgram, OptionsForTheOtherKindOfInputAreRefused) {
  expect_refusal(2, Words{"validate", "naive"} + twice, {"either workloads, or a program"});
  expect_refusal(2, Words{"validate", "--mnk", "8"} + twice, {"--mnk", "only to workloads"});
  expect_refusal(2, {"validate", "--save", "a.json"}, {"--save", "only to a whole program"});
  expect_refusal(2, {"validate", "--"}, {"expected PROGRAM"});
  expect_refusal(2, Words{"measure"} + twice, {"--output"});
  const Outcome outcome = start(Words{"HGEMMSIM_LIBCUDA=none", "hgemmsim", "validate"} + twice);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("hgemmsim measure -o FILE -- PROGRAM"));
}

}  // namespace
}  // namespace hgemmsim
