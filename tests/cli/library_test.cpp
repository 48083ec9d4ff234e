#include <future>
#include <hgemmsim/hgemmsim.hpp>

#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

using Library = Cli;

TEST_F(Library, GivesWhatTheProgramDoes) {
  const Simulation run = simulate({.input = "tiled",
                                   .gpu = "a100",
                                   .settings = {"sm.count=8"},
                                   .params = {"M=33", "N=20", "K=70"},
                                   .buffers = {"C"},
                                   .isa = "ptx",
                                   .warm = true});
  const auto report = report_of({"tiled", "--gpu", "a100", "--set", "sm.count=8", "--mnk",
                                 "33,20,70", "--isa", "ptx", "--warm", "--dump", "C=c.bin"});
  auto json = nlohmann::json::parse(run.json);
  json.erase("host");
  EXPECT_EQ(json, report);
  EXPECT_EQ(run.cycles, report["cycles"]);
  EXPECT_EQ(run.time_us, report["time_us"]);
  EXPECT_EQ(run.back_to_back_us, report["back_to_back_us"]);
  EXPECT_EQ(nlohmann::json(run.counters), report["counters"]);
  EXPECT_EQ(nlohmann::json(run.warp_stalls), report["warp_stalls"]);
  EXPECT_EQ(run.check_passed, true);
  EXPECT_EQ(run.check_verdict(), "correct");
  const std::vector<std::byte>& c = run.buffers.at("C");
  EXPECT_EQ(std::string(reinterpret_cast<const char*>(c.data()), c.size()),
            read_file(path("c.bin")));
  EXPECT_EQ(output_of({"--version"}), "hgemmsim " + release() + "\n");
  EXPECT_EQ(kernels().front(), "naive");
  EXPECT_THAT(gpus(), testing::Contains("h200"));
}

TEST_F(Library, ReplaysATraceOnSeveralThreadsAtOnce) {
  const Request request{.input = source("traces/examples/mma-loop.trace")};
  auto other = std::async(std::launch::async, simulate, request);
  const Simulation run = simulate(request);
  EXPECT_EQ(run.cycles, report_of({request.input})["cycles"]);
  EXPECT_EQ(other.get().cycles, run.cycles);
  EXPECT_FALSE(run.check_passed.has_value());
  EXPECT_EQ(run.check_verdict(), "");
}

TEST_F(Library, TellsWhyACheckIsInconclusive) {
  const Simulation run = simulate({.input = "lessons/tile-f16", .params = {"K=32768"}});
  EXPECT_EQ(run.check_verdict(), "inconclusive");
  EXPECT_THAT(run.check_reason(), testing::HasSubstr("too wide"));
}

TEST_F(Library, TellsBadInputFromAFaultingKernel) {
  const auto refusal = [](const char* words) {
    return testing::ThrowsMessage<BadInput>(testing::HasSubstr(words));
  };
  EXPECT_THAT([] { simulate({.input = "naiv"}); }, refusal("'naive'"));
  EXPECT_THAT([] { simulate({.input = "naive", .buffers = {"D"}}); }, refusal("'D'"));
  EXPECT_THAT([] { simulate({.input = "naive", .buffers = {"C"}, .fast = true}); },
              refusal("no values"));
  EXPECT_THAT([] { simulate({.input = "naive", .threads = -1}); }, refusal("threads"));
  const Request overrun{
      .input = path(workload_for("store_vector")), .params = {"NUMBER=112"}, .isa = "ptx"};
  EXPECT_THAT([&] { simulate(overrun); },
              testing::ThrowsMessage<KernelFailed>(testing::HasSubstr("student.cu:42")));
}

}  // namespace
}  // namespace hgemmsim
