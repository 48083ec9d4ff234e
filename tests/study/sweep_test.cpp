#include <fmt/format.h>

#include <fstream>

#include "sim/base/text.hpp"
#include "sim/workload/stored_listing.hpp"
#include "tests/study/small_gpu.hpp"

namespace hgemmsim {
namespace {

class Sweep : public Cli {
 protected:
  using Rows = std::vector<nlohmann::json>;

  /// Without `host`.
  Rows rows_in(const std::string& file) const {
    Rows rows;
    const std::string text = read_file(path(file));
    for (const std::string_view line : split(trim(text), '\n'))
      rows.emplace_back(nlohmann::json::parse(line)).erase("host");
    return rows;
  }

  /// Starts the command, and once its journal has three points, gives it the signal. Returns how
  /// many the journal then has.
  int interrupt(const Words& command, const std::string& signal) const {
    constexpr const char* kScript = R"sh(
      signal=$1; shift
      env "$@" & sweep=$!
      until [ "$(grep -cs status rows.jsonl.journal)" -ge 3 ] 2>/dev/null; do kill -0 $sweep || exit 1; sleep 0.01; done
      kill -"$signal" $sweep; wait $sweep
      flock rows.jsonl.journal grep -c '}}$' rows.jsonl.journal)sh";
    const Outcome outcome =
        start(Words{"TMPDIR=" + path("").string(), "sh", "-c", kScript, "sh", signal} + command);
    EXPECT_FALSE(exists(path("rows.jsonl"))) << "it was not stopped in time";
    return parse_integer(outcome.output).value_or(0);
  }

  /// Expects the command to go on from `finished` points, and to end as if it had never stopped.
  void expect_to_resume(const Words& command, int finished) const {
    ASSERT_GE(finished, 3);
    const Outcome outcome = start(command);
    EXPECT_THAT(outcome.errors,
                testing::HasSubstr(fmt::format("{} of 40 points were finished", finished)));
    EXPECT_THAT(outcome.errors, testing::HasSubstr(fmt::format("ran {} points", 40 - finished)));
    EXPECT_FALSE(exists(path("rows.jsonl.journal")));
    const Rows resumed = rows_in("rows.jsonl");
    start(Words{"hgemmsim"} + long_sweep + Words{"--fresh"});
    EXPECT_EQ(resumed, rows_in("rows.jsonl"));
  }

  const Words long_sweep = {"sweep",   "wmma",      "--mnk",  "64x64x256",
                            "--gpu",   "t4",        "--vary", "l2.latency=1..40",
                            "--jsonl", "rows.jsonl"};
};

TEST_F(Sweep, EachRowReproducesItself) {
  write_file(path("my gpu's.yaml"), "extends: h100\nsm.count: 4");
  const Outcome outcome =
      hgemmsim({"sweep", "wgmma", "--mnk", "128", "--gpu", "my gpu's.yaml", "--vary",
                "sm.max_blocks=1,2", "--vary", "l2.size=0.5x,1 MiB", "--vary", "caches=cold,warm",
                "--jsonl", "rows.jsonl", "-j", "1"});
  EXPECT_THAT(outcome.errors, testing::HasSubstr("ran 8 points (6 from traces)"));
  for (const nlohmann::json& row : rows_in("rows.jsonl")) {
    auto report = nlohmann::json::parse(
        start({"sh", "-c", row["command"].get<std::string>() + " --json -"}).output);
    report.erase("host");
    report.erase("counter_definitions");
    EXPECT_EQ(row["report"], report) << row["command"];
  }
}

TEST_F(Sweep, FastReachesEachPointAndItsCommand) {
  const Words sweep = {"sweep", "wgmma", "--mnk", "128", "--fast", "--jsonl", "rows.jsonl"};
  output_of(sweep);
  const nlohmann::json row = rows_in("rows.jsonl").at(0);
  const std::string again =
      start({"sh", "-c", row["command"].get<std::string>() + " --json -"}).output;
  EXPECT_EQ(row.at("report").at("fast"), nlohmann::json::parse(again).at("fast"));
  expect_refusal(2, sweep + Words{"--check"}, {"no product"});
}

TEST_F(Sweep, TheSummaryMarksEstimates) {
  const Words sweep = {"sweep", "naive", "--fast", "--mnk", "8"};
  EXPECT_THAT(output_of(sweep), testing::Not(testing::ContainsRegex("[Ee]stimated")));
  EXPECT_THAT(output_of(sweep + Words{"--mnk", "512x512x256"}),
              testing::AllOf(testing::HasSubstr("2 of 2 points ran (1 estimated)"),
                             testing::ContainsRegex("8x8x8 +no "),
                             testing::ContainsRegex("512x512x256 +yes ")));
}

TEST_F(Sweep, APointThatFailsIsARowAndTheRestGoOn) {
  const std::string table =
      output_of({"sweep", "wgmma", "--mnk", "64", "--gpu", "a100", "--gpu", "h100", "--vary",
                 "l2.slices=3,4", "--column", "counters.l2_sectors", "--csv", "-"});
  EXPECT_THAT(
      split(trim(table), '\n'),
      testing::ElementsAre(
          testing::HasSubstr(",counters.l2_sectors,"),
          testing::ContainsRegex("^1,wgmma,64x64x64,a100,3,refused,.*multiple of l2.partitions"),
          testing::HasSubstr("which the a100 lacks"), testing::HasSubstr(",h100,3,refused,"),
          testing::HasSubstr(",h100,4,ok,64,64,64,sass,")));

  const Outcome outcome = hgemmsim(
      {"sweep", workload_for("store_vector"), "--vary", "NUMBER=0,112", "--jsonl", "faults.jsonl"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(rows_in("faults.jsonl")[0]["status"], "ok");
  EXPECT_EQ(rows_in("faults.jsonl")[1]["status"], "faulted");
}

TEST_F(Sweep, AWorkerThatDiesOrRunsTooLongIsARow) {
  const Words sweep = {"hgemmsim", "sweep", "naive", "--mnk", "2048", "--mnk", "8", "--csv", "-"};
  EXPECT_THAT(start(Words{"prlimit", "--cpu=1"} + sweep).output,
              testing::ContainsRegex(",crashed,.*ended on a signal.*\n2,naive,8x8x8,ok"));
  EXPECT_THAT(start(sweep + Words{"--timeout", "0.1"}).output,
              testing::HasSubstr("2048x2048x2048,timed_out,"));
}

TEST_F(Sweep, AKilledSweepLosesNoFinishedPoint) {
  const Words command = Words{"hgemmsim"} + long_sweep + Words{"-j", "2"};
  const int finished = interrupt(command, "KILL");
  std::ofstream(path("rows.jsonl.journal"), std::ios::app) << "\n{\"format\":\"hgemmsim jour";
  expect_to_resume(command, finished);
}

TEST_F(Sweep, AFinishedSweepIsExtendedUnlessItsInputsChanged) {
  const auto errors_with = [&](const char* gpu, const char* axis) {
    write_file(path("gpu.yaml"), gpu);
    return hgemmsim({"sweep", "wmma", "--mnk", "16", "--gpu", "gpu.yaml", "--vary", axis, "--jsonl",
                     "rows.jsonl"})
        .errors;
  };
  errors_with("extends: t4", "sm.count=1,2");
  EXPECT_THAT(errors_with("extends: t4", "sm.count=3,2,1"), testing::HasSubstr("ran 1 point "));
  EXPECT_THAT(errors_with("extends: v100", "sm.count=3,2,1"), testing::HasSubstr("ran 3 points"));
}

TEST_F(Sweep, RefusesBadOutputsBeforeItRuns) {
  write_file(path("shapes.csv"), "16,16,16");
  const Words sweep = {"sweep", "wmma", "--shapes", "shapes.csv"};
  expect_refusal(2, sweep + Words{"--csv", "shapes.csv"}, {"would be overwritten"});
  expect_refusal(2, sweep + Words{"--csv", "nowhere/rows.csv"}, {"cannot write"});
  expect_refusal(2, sweep + Words{"--column", "counters.l2_sector"}, {"'counters.l2_sectors'"});
  expect_refusal(2, sweep + Words{"--cost", "sm.count - 1"}, {"only +, * and /"});
  EXPECT_THAT(
      start(Words{"flock", "rows.csv.journal", "hgemmsim"} + sweep + Words{"--csv", "rows.csv"})
          .errors,
      testing::HasSubstr("another sweep is writing it"));
}

TEST_F(Sweep, ThePageHoldsEveryRowAndKeepsMarkupAsText) {
  write_file(path("shapes.csv"), "name,M,N,K\n</script><b>bold,16,16,16\nragged,1,1,1");
  output_of({"sweep", "wmma", "--shapes", "shapes.csv", "--vary", "sm.count=1,2", "--html",
             "plots.html"});
  const std::string page = read_file(path("plots.html"));
  EXPECT_THAT(page, testing::Not(testing::HasSubstr("<b>bold")));
  const std::size_t start = page.find('{', page.find("id=\"data\""));
  const auto data =
      nlohmann::json::parse(page.substr(start, page.find("</script>", start) - start));
  EXPECT_EQ(data["rows"][1]["labels"][1], "</script><b>bold");
  EXPECT_EQ(data["rows"][3]["status"], "refused");
}

TEST_F(Sweep, ParametersAndFlagsReachTheCompiler) {
  if (!installed_toolkit()) GTEST_SKIP() << "it compiles kernels, which needs the CUDA Toolkit";
  start({"hgemmsim", "sweep", source("configs/what-if/kernels/tunable-mma.yaml"), "--mnk", "128",
         "--param", "TILE_N=64", "--vary", "flags=-maxrregcount=255,-G", "--check", "--jsonl",
         "rows.jsonl"});
  const Rows rows = rows_in("rows.jsonl");
  EXPECT_EQ(rows[0]["report"]["launch"]["block"][0], 64);
  EXPECT_EQ(rows[0]["report"]["check"]["passed"], true);
  EXPECT_THAT(rows[1]["reason"].get<std::string>(), testing::HasSubstr("'-G' is not allowed"));
}

TEST_F(Sweep, ShowsWhichChecksAreInconclusive) {
  const Outcome outcome =
      hgemmsim({"sweep", "lessons/tile-f16", "--vary", "K=16,32768", "--check", "--csv", "-"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, testing::ContainsRegex("check.verdict.*,correct.*,inconclusive"));
  EXPECT_THAT(outcome.errors, testing::HasSubstr("inconclusive for 1 of 2 points"));
}

TEST_F(Sweep, SeveralProcessesWithoutMpiAreRefused) {
  std::filesystem::copy_file(HGEMMSIM_BIN "/hgemmsim", path("alone"));
  const Outcome outcome = start(Words{"SLURM_STEP_NUM_TASKS=2", "./alone"} + long_sweep);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, testing::HasSubstr("this build cannot use MPI"));
}

class MpiSweep : public Sweep {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(HGEMMSIM_BIN "/../lib/hgemmsim/hgemmsim-mpi.so") ||
        start({"mpirun", "--version"}).output.find("Open MPI") == std::string::npos)
      GTEST_SKIP() << "Open MPI is not installed; see tools/setup.sh --mpi";
  }

  /// The ranks talk by TCP, as they would between machines, but only over the loopback interface.
  static Words on_ranks(int count) {
    return {"OMPI_MCA_odls_base_sigkill_timeout=0",
            "ASAN_OPTIONS=detect_leaks=0",  // Open MPI leaks.
            "mpirun",
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
            "--mca",
            "pml",
            "ob1",
            "--mca",
            "btl",
            "self,tcp",
            "--mca",
            "btl_tcp_if_include",
            "lo",
            "--mca",
            "oob_tcp_if_include",
            "lo",
            "-n",
            std::to_string(count),
            "hgemmsim"};
  }
};

TEST_F(MpiSweep, AnyNumberOfRanksGivesTheSameRows) {
  const Words sweep = {"sweep",      "wmma",   "--mnk",         "64",      "--gpu",
                       "t4",         "--vary", "l2.ways=0..20", "--fresh", "--jsonl",
                       "rows.jsonl", "--csv",  "rows.csv"};
  const std::string summary = output_of(sweep);
  const Rows rows = rows_in("rows.jsonl");
  const std::string table = read_file(path("rows.csv"));
  for (const int ranks : {1, 2, 4}) {
    std::filesystem::remove(path("rows.jsonl"));
    const Outcome outcome = start(on_ranks(ranks) + sweep + Words{"-j", "1"});
    EXPECT_THAT(outcome.errors, testing::HasSubstr(fmt::format("on {} worker", ranks)));
    EXPECT_EQ(outcome.output, summary);
    EXPECT_EQ(rows_in("rows.jsonl"), rows);
    EXPECT_EQ(read_file(path("rows.csv")), table);
  }
}

TEST_F(MpiSweep, AKilledJobResumesOnOtherRanks) {
  const int finished = interrupt(on_ranks(3) + long_sweep + Words{"--fresh"}, "TERM");
  expect_to_resume(on_ranks(2) + long_sweep, finished);
}

TEST_F(MpiSweep, BadInputEndsEveryRank) {
  const Outcome outcome = start(on_ranks(3) + Words{"sweep", "wmmma"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, testing::HasSubstr("did you mean 'wmma'?"));
}

}  // namespace
}  // namespace hgemmsim
