#include <sstream>
#include <utility>

#include "sim/base/text.hpp"
#include "sim/timing/statistics.hpp"
#include "tests/analysis/views_test.hpp"

namespace hgemmsim {
namespace {

class Views : public Cli {
 protected:
  Json profile_of(const Words& arguments) const {
    Json profile = Json::parse(output_of(Words{"profile", "--json", "-"} + arguments));
    profile["report"].erase("host");
    return profile;
  }
};

TEST_F(Views, LinesAddUpToTheReportAndChangeNoCycle) {
  for (const Words& launch :
       {Words{"lessons/sparse-threads", "--param", "ROWS=1024"},
        Words{"persistent", "--mnk", "256"},
        Words{"wmma-staged", "--mnk", "130,70,40", "--isa", "ptx", "--warm"}}) {
    const Json profile = profile_of(launch + Words{"--html", "page.html", "--threads", "1"});
    EXPECT_EQ(profile, profile_of(launch + Words{"--threads", "3"}));
    EXPECT_EQ(nlohmann::json(profile["report"]), report_of(launch + Words{"--timing-only"}));
    std::uint64_t executions = 0;
    std::uint64_t cycles = 0;
    for (const Json& line : profile["lines"]) {
      executions += line.value("executions", 0);
      for (const Json& stall : line.value("stalls", Json::object()))
        cycles += stall.get<std::uint64_t>();
    }
    EXPECT_EQ(executions, profile["report"]["counters"]["warp_instructions"]);
    EXPECT_EQ(cycles, profile["report"]["counters"]["warp_cycles"]);
  }
}

TEST_F(Views, FindingsNameTheCauseAndNoOther) {
  EXPECT_EQ(first_finding(profile_of({"lessons/if-else"})), "divergence at if-else.cu:6");
  EXPECT_EQ(first_finding(profile_of({"lessons/ldmatrix", "--param", "BLOCKS=40", "--gpu", "t4"})),
            "bank_conflict at ldmatrix.cu:21");
  for (const Words& clean :
       {Words{"lessons/if-else", "--param", "BIT=5"}, Words{"mma-pipelined", "--mnk", "256"},
        Words{"persistent", "--mnk", "256"}}) {
    const Json findings = profile_of(clean)["findings"];
    for (const Json& finding : findings)
      EXPECT_THAT(finding["kind"],
                  Not(testing::AnyOf("divergence", "bank_conflict", "uncoalesced")))
          << clean[0];
  }
}

TEST_F(Views, AnEstimateHasTheFindingsOfTheFullRun) {
  const Words launch = {"corpus/mma-unswizzled", "--mnk", "2048,1024,512"};
  const Json full = profile_of(launch);
  const Json fast = profile_of(launch + Words{"--fast"});
  EXPECT_EQ(nlohmann::json(fast["report"]), report_of(launch + Words{"--fast"}));
  EXPECT_EQ(fast["report"]["mode"], "estimate");
  ASSERT_EQ(fast["findings"].size(), full["findings"].size());
  EXPECT_EQ(first_finding(fast), first_finding(full));
  EXPECT_EQ(fast["findings"][0]["advice"], full["findings"][0]["advice"]);
  EXPECT_THAT(fast["findings"][0]["advice"].dump(), testing::HasSubstr("Swizzle"));
}

TEST_F(Views, ACopyIntoPaddedRowsIsNotBlamedOnItsSources) {
  write_file(path("copy.ptx"), R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry copy(.param .u64 in) {
  .shared .align 128 .b8 rows[1024];
  .reg .b32 %r<5>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [in];
  mov.u32 %r1, %tid.x;
  mad.wide.u32 %rd2, %r1, 16, %rd1;
  shr.u32 %r2, %r1, 1;
  add.u32 %r2, %r2, %r1;
  mov.u32 %r3, rows;
  mad.lo.u32 %r4, %r2, 16, %r3;
  cp.async.cg.shared.global [%r4], [%rd2], 16;
  cp.async.wait_all;
  ret;
})");
  write_file(
      path("copy.yaml"),
      "source: copy.ptx\ngrid: 1\nblock: 32\nbuffers: {in: {type: u8, shape: 512}}\nargs: [in]\n");
  const std::string findings = profile_of({"copy.yaml", "--isa", "ptx", "--set",
                                           "crossbar.gpc_read_bytes_per_cycle=1"})["findings"]
                                   .dump();
  EXPECT_THAT(findings, testing::AllOf(HasSubstr("24 sectors"), HasSubstr("swizzle the rows")));
}

TEST_F(Views, FindingsTellAWgmmaFromABarrierAndOverheadFromAFasterClock) {
  for (const char* isa : {"sass", "ptx"}) {
    const Json profile = profile_of({"warp-specialised", "--mnk", "128,256,1024", "--isa", isa,
                                     "--set", "launch.overhead=50000"});
    EXPECT_THAT(profile["findings"].dump(), HasSubstr("\"50,000 of the")) << isa;
    EXPECT_THAT(
        profile_of({"warp-specialised", "--mnk", "128,256,1024", "--isa", isa})["findings"].dump(),
        AllOf(HasSubstr("their wgmma to finish"), Not(HasSubstr("smaller blocks"))))
        << isa;
  }
}

TEST_F(Views, InlinedLibraryCodeCountsAtItsCaller) {
  const Json profile = profile_of({"lessons/tile-f32", "--isa", "ptx"});
  for (const Json& line : profile["lines"])
    EXPECT_THAT(line["file"], testing::AnyOf("tile.cu", ""));
}

TEST_F(Views, ATraceHasFindingsWithoutSource) {
  EXPECT_EQ(first_finding(profile_of({source("traces/examples/bank-conflicts.trace")})),
            "bank_conflict at bank-conflicts.trace:7");
}

TEST_F(Views, FindingsCoverCopiesLocalMemoryAndTheLastWave) {
  const auto findings_of = [&](const std::string& grid, const std::string& instruction) {
    write_file(path("a.trace"),
               "hgemmsim trace 1\ngrid " + grid +
                   "\nshared_bytes 200000\nlocal_bytes 16\nwarp all\nrepeat 1000\n" + instruction +
                   "\nend\n");
    return profile_of({"a.trace"});
  };
  const Json copies = findings_of(
      "1", "cp.async.shared.global [r0], [r2.b64]; bytes=16 at=4096+16*lane to=128*lane");
  EXPECT_EQ(copies["lines"][0]["instructions"][0]["wavefronts"],
            Json({{"actual", 32'000}, {"ideal", 4000}}));
  EXPECT_THAT(findings_of("132", "st.local.u32 [r0], r1; at=0")["findings"][0].dump(),
              HasSubstr("local_memory"));
  EXPECT_THAT(findings_of("133", "add.f32 r0, r1, r2")["findings"].dump(),
              HasSubstr("so the busiest runs 2"));
}

TEST_F(Views, ATimelineHoldsEveryCycleOfItsWarpsAndUnits) {
  const Words launch = {"mma-pipelined", "--mnk", "128", "--warm"};
  output_of(Words{"timeline", "--perfetto", "trace.json"} + launch);
  std::map<std::string, double> cycles;
  std::map<int, int> free;
  for (const Slice& slice : slices_of(Json::parse(read_file(path("trace.json"))))) {
    if (slice.name.starts_with("block ")) continue;
    ASSERT_GE(slice.from, std::exchange(free[slice.thread], slice.until)) << slice.process;
    const bool is_stall = std::ranges::count(kStallNames, slice.name) != 0;
    cycles[!slice.process.starts_with("sub-core") ? slice.process
           : is_stall                             ? slice.name
                                                  : "selected"] += slice.until - slice.from;
  }
  const Json report = report_of(launch);
  const double issued = report["counters"]["warp_instructions"];
  for (const auto& [reason, each] : report["warp_stalls"].items())
    EXPECT_NEAR(cycles[reason], each.get<double>() * issued, 0.01) << reason;
  const double sm_cycles = 132 * report["active_cycles"].get<double>();
  EXPECT_NEAR(cycles["tensor cores 0"],
              report["utilisation"]["mma_operands"].get<double>() * sm_cycles, 1);
  EXPECT_NEAR(cycles["banks"] / (report["utilisation"]["l1_and_shared"].get<double>() * sm_cycles),
              1, 0.05);
  EXPECT_GT(cycles["copies"], 0);
}

TEST_F(Views, ATimelineKeepsToItsWindowAndShowsHoppersUnits) {
  const std::string text =
      output_of({"timeline", "warp-specialised", "--mnk", "256", "--sm", "1", "--from", "1000",
                 "--cycles", "3000", "--perfetto", "trace.json"});
  EXPECT_THAT(text, AllOf(HasSubstr("SM 1, cycles 1,000 to 4,000"), HasSubstr("\ntensor cores 3"),
                          HasSubstr("\ncopies")));
  for (const Slice& slice : slices_of(Json::parse(read_file(path("trace.json"))))) {
    ASSERT_GE(slice.from, 1000);
    ASSERT_LE(slice.until, 4000);
  }
}

TEST_F(Views, EveryPushIsPoppedAndFoldingLosesNoStep) {
  const Words command = {
      "diverge", "lessons/sparse-threads", "--param", "ROWS=128", "--warp", "1", "--model",
      "stack"};
  const std::string text = output_of(command + Words{"--all"});
  const std::vector<std::string_view> rows = split(text, '\n');
  const auto count = [&](std::string_view start) {
    return std::ranges::count_if(rows,
                                 [&](std::string_view row) { return row.starts_with(start); });
  };
  EXPECT_GT(count("↳ push"), 0);
  EXPECT_EQ(count("↳ push"), count("↳ pop"));
  EXPECT_EQ(count("⋮"), 0);
  const std::string folded = output_of(command);
  EXPECT_LT(folded.size(), text.size());
  for (const std::string_view row : split(folded, '\n')) {
    if (!row.starts_with("⋮")) {
      EXPECT_THAT(rows, testing::Contains(row));
    }
  }
}

TEST_F(Views, TheManualNamesEveryOption) {
  const std::string manual =
      read_text_file(source("docs/profiling.md")) + read_text_file(source("docs/command-line.md"));
  for (const char* command : {"profile", "banks", "diverge", "timeline", "occupancy"}) {
    std::istringstream help(output_of({command, "--help"}));
    for (std::string word; help >> word;) {
      if (word.starts_with("--")) {
        EXPECT_THAT(manual, HasSubstr(word));
      }
    }
  }
}

}  // namespace
}  // namespace hgemmsim
