#include <fmt/format.h>

#include <set>

#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/workload/workload.hpp"
#include "tests/analysis/views_test.hpp"

namespace hgemmsim {
namespace {

class Races : public Cli {
 protected:
  Words checks = {"--check-races"};

  Words hazards_in(const Words& arguments) const {
    const Outcome outcome = hgemmsim(Words{"run", "--json", "-"} + checks + arguments);
    EXPECT_NE(outcome.output, "") << outcome.errors;
    Words hazards = hazards_of(Json::parse(outcome.output));
    EXPECT_EQ(outcome.status, hazards.empty() ? 0 : 1) << outcome.errors;
    return hazards;
  }

  /// The kinds of hazard in a rung whose PTX has the n-th `text` replaced.
  std::set<std::string> after_mutation(const std::string& rung, const std::string& text, int n,
                                       const std::string& by = "// ") const {
    std::string ptx = read_file(source("traces/listings/" + rung + ".sm_90a.ptx"));
    std::size_t at = ptx.find(text);
    while (n-- > 0) at = ptx.find(text, at + 1);
    write_file(path("mutant.ptx"), ptx.replace(at, text.size(), by));
    std::string workload = read_file(source("kernels/" + rung + ".yaml"));
    write_file(path("mutant.yaml"),
               workload.replace(workload.find(rung + ".cu"), rung.size() + 3, "mutant.ptx"));
    std::set<std::string> kinds;
    for (const std::string& hazard :
         hazards_in({"mutant.yaml", "--mnk", rung == "tiled" ? "16,16,64" : "128,256,512"}))
      kinds.insert(hazard.substr(0, hazard.find(' ')));
    return kinds;
  }
};

TEST_F(Races, TheLadderHasNone) {
  for (const std::string& rung : built_in_kernels()) {
    const bool is_slow =
        rung == "naive" || rung == "coalesced" || rung == "tiled" || rung == "unrolled";
    const char* gpu = rung.starts_with("tcgen05") ? "b200" : "h100";
    EXPECT_THAT(hazards_in({rung, "--gpu", gpu, "--mnk", is_slow ? "32" : "256,256,384"}),
                ElementsAre())
        << rung;
  }
}

TEST_F(Races, EachMissingWaitOfTheLadderIsFound) {
  using testing::Contains;
  EXPECT_THAT(after_mutation("tiled", "bar.sync 0;", 0), Contains("read_after_write"));
  EXPECT_THAT(after_mutation("tiled", "bar.sync 0;", 1), Contains("write_after_read"));
  EXPECT_THAT(
      after_mutation("mma-pipelined", "cp.async.wait_group 1;", 1, "cp.async.wait_group 2;"),
      Contains("unawaited_copy"));
  EXPECT_THAT(after_mutation("warp-specialised",
                             "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p,", 0,
                             "{.reg .pred p; setp.eq.u32 p, 0, 0; selp.u32 %r133, 1, 0, p;} // "),
              Contains("unawaited_copy"));
  // A stage is given back while its wgmma may still read it.
  EXPECT_THAT(after_mutation("warp-specialised", "wgmma.wait_group.sync.aligned 1;", 0),
              ElementsAre("write_after_read"));
}

TEST_F(Races, FollowEachWayToSynchronise) {
  const std::map<std::string, std::string> faults = {
      {"bytes", "write_after_write races.ptx:16 races.ptx:16"},
      {"named", "read_after_write races.ptx:37 races.ptx:32"},
      {"atomics", "write_after_read races.ptx:55 races.ptx:57"},
      {"locked", "write_after_write races.ptx:82 races.ptx:82"}};
  for (const auto& [kernel, fault] : faults) {
    write_file(
        path("w.yaml"),
        fmt::format("source: {}\nkernel: {}\nparams: {{NUMBER: 1}}\ngrid: [3]\nblock: "
                    "[64]\nbuffers:\n  data: {{type: u32, shape: [1]}}\nargs: [data, NUMBER]\n",
                    source("tests/analysis/data/races.ptx"), kernel));
    EXPECT_THAT(hazards_in({"w.yaml"}), ElementsAre()) << kernel;
    EXPECT_THAT(hazards_in({"w.yaml", "--param", "NUMBER=0"}), testing::Contains(fault));
  }
}

TEST_F(Races, FindAMissingProxyFenceAndAnEarlyUseOfAnMbarrier) {
  const auto hazards = [&](const char* kernel, int number) {
    write_file(path("w.yaml"),
               fmt::format("source: {}\nkernel: {}\ngrid: [1]\nblock: [64]\nbuffers:\n  data: "
                           "{{type: u32, shape: [64]}}\nargs: [data, {}]\n",
                           source("tests/analysis/data/proxies.ptx"), kernel, number));
    return hazards_in({"w.yaml"});
  };
  for (const int where : {1, 2}) EXPECT_THAT(hazards("fenced", where), ElementsAre());
  for (const int where : {0, 3})
    EXPECT_THAT(hazards("fenced", where),
                ElementsAre("missing_proxy_fence proxies.ptx:28 proxies.ptx:19"));
  EXPECT_THAT(hazards("initialised", 1), ElementsAre());
  // The initialising warp runs first in one case, and last in the other.
  for (const int first : {0, 63})
    EXPECT_THAT(hazards("initialised", first),
                ElementsAre("uninitialised_mbarrier proxies.ptx:46 proxies.ptx:43"));
}

class PlainRun : public Races {
 protected:
  PlainRun() { checks = {}; }
};

TEST_F(PlainRun, FindsEachMissingWaitOfTheLadder) {
  using testing::Contains;
  EXPECT_THAT(
      after_mutation("mma-pipelined", "cp.async.wait_group 1;", 1, "cp.async.wait_group 2;"),
      ElementsAre("unawaited_copy"));
  EXPECT_THAT(after_mutation("wgmma", "wgmma.wait_group.sync.aligned 0;", 0),
              Contains("unawaited_product"));
  EXPECT_THAT(after_mutation("warp-specialised", "wgmma.wait_group.sync.aligned 1;", 0),
              ElementsAre("write_after_read"));
}

TEST_F(PlainRun, ExplainsAWrongProductByTheRaceCheck) {
  EXPECT_THAT(after_mutation("tiled", "bar.sync 0;", 1),
              ElementsAre("read_after_write", "write_after_read"));
}

TEST_F(PlainRun, ReportsTheSameOnAnyNumberOfThreadsAndNothingWithoutChecks) {
  const Words run = {"run", "lessons/reverse", "--param", "WAIT=0", "--json", "-"};
  const auto hazards_with = [&](const Words& more, int status) {
    const Outcome outcome = hgemmsim(run + more);
    EXPECT_EQ(outcome.status, status);
    return Json::parse(outcome.output).value("hazards", Json());
  };
  const Json hazards = hazards_with({"--threads", "1"}, 1);
  EXPECT_EQ(hazards.at(0).at("use").at("effect"), "stored");
  EXPECT_EQ(hazards, hazards_with({"--threads", "3"}, 1));
  EXPECT_TRUE(hazards_with({"--no-checks"}, 0).is_null());
}

TEST_F(PlainRun, DoesNotCallAProductCorrectThatDependsOnAHazard) {
  if (!find_tool("nvcc") || !find_tool("nvdisasm")) GTEST_SKIP() << "it needs nvcc and nvdisasm";
  const Words run = {"hgemmsim", "run", source("tests/analysis/data/gemm-hazards.yaml"), "--param"};
  for (const char* isa : {"sass", "ptx"}) {
    for (const auto& [kernel, depth, kind] : {std::tuple("no_fill", 32, "unwritten_register"),
                                              {"late_commit", 32, "unawaited_copy"},
                                              {"bare_tail", 12, "unwritten"}}) {
      const Outcome outcome =
          start(run + Words{fmt::format("kernel={}", kernel), "--param", fmt::format("K={}", depth),
                            "--isa", isa, "--json", "-"});
      EXPECT_EQ(outcome.status, 1) << kernel << " from " << isa;
      const Json report = Json::parse(outcome.output);
      EXPECT_EQ(report["check"]["verdict"], "undefined") << kernel << " from " << isa;
      EXPECT_THAT(hazards_of(report),
                  testing::Contains(testing::StartsWith(fmt::format("{} gemm-hazards.cu:", kind))));
    }
    EXPECT_THAT(start(run + Words{"kernel=split_barrier", "--isa", isa}).errors,
                testing::HasSubstr("lanes of one warp at different barriers"));
  }
}

}  // namespace
}  // namespace hgemmsim
