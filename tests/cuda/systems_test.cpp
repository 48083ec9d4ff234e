// Managed memory, several GPUs and several processes: docs/systems.md.
#include <fmt/format.h>

#include "tests/cuda/whole_program.hpp"
#include "tests/doc_figures.hpp"

namespace hgemmsim {
namespace {

class Systems : public WholeProgram {
 protected:
  static std::string example(const std::string& name) {
    return source("kernels/systems/" + name + ".cu");
  }
  static void expect_shown(const std::string& name, double value) {
    expect_figure("systems.md", name, value);
  }
  static void expect_near_published(const std::string& name, double value, double published) {
    EXPECT_NEAR(value, published, 0.15 * published) << name;
    expect_shown(name, value);
  }

  std::map<std::string, double> printed(const Words& arguments) const {
    const Outcome outcome =
        exec(Words{"--json", "all.json", "--perfetto", "all.trace"} + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
    std::map<std::string, double> values;
    for (const auto& [name, value] : figures(outcome.output)) values[name] = std::stod(value);
    return values;
  }
  nlohmann::json summary() const { return nlohmann::json::parse(read_file(path("all.json"))); }
  void expect_on_timeline(const std::string& text) const {
    EXPECT_THAT(read_file(path("all.trace")), testing::HasSubstr(text));
  }
};

TEST_F(Systems, ManagedMemoryFollowsItsAdvice) {
  for (const std::string mode : {"prefetch", "read-mostly", "on-host", "demand"}) {
    for (const auto& [name, rate] : printed({"--gpu", "v100", example("managed"), mode, "4"}))
      expect_shown(fmt::format("{} {}", mode, name), rate);
  }
  expect_on_timeline("Page faults of the host");
  expect_on_timeline("\"batches\"");
}

TEST_F(Systems, ManagedMemoryStreamsAtThePublishedRates) {
  const Words v100 = {"--gpu", "v100", "--no-checks"};
  expect_near_published(
      "GTX 1080",
      printed(v100 + Words{"--set", "sm.count=20", example("managed"), "demand", "4"})
          .at("first_gb_per_s"),
      8.2);
  const Words overfull =
      v100 + Words{"--set", "dram.size=18MiB", example("managed"), "demand", "8"};
  expect_near_published(
      "V100", printed(Words{"--flag=-DREAL=double"} + overfull).at("second_gb_per_s"), 5.0);
  expect_shown("V100 floats", printed(overfull).at("second_gb_per_s"));
}

TEST_F(Systems, NvlinkHasThePublishedRateAndLatencies) {
  const auto nvlink = printed({"--gpus", "2", example("links")});
  expect_near_published("copy", nvlink.at("copy_gb_per_s"), 395);
  expect_near_published("load", nvlink.at("load_ns"), 826);
  expect_near_published("small copy", nvlink.at("small_copy_us"), 2.8);
  expect_on_timeline("Copy between GPUs, through the host");
  const Outcome slower = start(
      {"hgemmsim", "exec", "--gpus", "2", "--set", "peer.access_latency=2x", example("links")});
  EXPECT_THAT(slower.errors, testing::Not(testing::HasSubstr("Changed keys")));
  const auto pcie = printed({"--gpus", "2", "--set", "peer.link=pcie", example("links")});
  EXPECT_NEAR(pcie.at("copy_gb_per_s"), 31, 0.5);
  EXPECT_NEAR(nvlink.at("through_host_gb_per_s"), 31, 0.5);
}

TEST_F(Systems, TwoGpusKeepTheirMemoryVariablesAndStreamsApart) {
  const Outcome outcome = exec({"--gpus", "2", source("tests/cuda/programs/two_gpus.cu")});
  EXPECT_EQ(
      outcome.output,
      "cudaErrorInvalidDevice 7 6 1 cudaErrorInvalidResourceHandle cudaErrorInvalidResourceHandle "
      "cudaErrorPeerAccessNotEnabled cudaErrorPeerAccessAlreadyEnabled cudaSuccess 5 "
      "cudaErrorIllegalAddress ");
  EXPECT_THAT(outcome.errors, testing::HasSubstr("cudaDeviceEnablePeerAccess"));
}

TEST_F(Systems, ATensorParallelProductIsRightAndNeedsAFastLink) {
  const Words product = {"--flag=-lcublas", example("tensor_parallel")};
  EXPECT_EQ(
      printed(Words{"--gpus", "4"} + product + Words{"128", "128", "256"}).at("wrong_elements"), 0);
  expect_on_timeline("GPU 3: Default stream");
  for (const auto& [gpus, link] :
       {std::pair{"1", "nvlink"}, {"2", "nvlink"}, {"4", "nvlink"}, {"4", "pcie"}}) {
    const Words options = {"--gpus", gpus,           "--set", fmt::format("peer.link={}", link),
                           "--fast", "--timing-only"};
    expect_shown(fmt::format("{} {}", gpus, link),
                 printed(options + product + Words{"2048", "2048", "16384"}).at("time_us"));
  }
}

TEST_F(Systems, ProcessesShareAGpuInTurnsOrSideBySide) {
  const auto ends = [&](const Words& options, const Words& commands) {
    printed(Words{"--fast", "--timing-only"} + options + Words{"--"} + commands);
    std::vector<double> milliseconds;
    for (const nlohmann::json all = summary(); const auto& process : all["processes"])
      milliseconds.push_back(process["time_us"].get<double>() / 1000);
    return milliseconds;
  };
  const Words compute = {example("tenant"), "compute"};
  const Words memory = {example("tenant"), "memory", "1056", "300"};
  const double alone = ends({}, compute).at(0);
  expect_shown("alone 0", alone);
  expect_shown("alone 1", ends({}, memory).at(0));
  for (const Words& options :
       {Words{"mps"}, Words{"mps", "--sm-cap", "75,25"}, Words{"time-slices"}}) {
    const std::vector<double> both =
        ends(Words{"--share"} + options, compute + Words{":"} + memory);
    for (const int process : {0, 1})
      expect_shown(fmt::format("{} {}", options.back(), process), both.at(process));
  }
  expect_on_timeline("Context switch");

  const auto real = figures(recorded("tenants"));
  for (const std::string count : {"3", "2"}) {
    const double slowdown =
        std::stod(real.at("us_per_launch_of_" + count)) / std::stod(real.at("us_per_launch_of_1"));
    expect_shown("real " + count, slowdown);
    expect_near_published(
        "slices " + count,
        ends({"--share", "time-slices", "--processes", count}, compute).back() / alone, slowdown);
  }
  const nlohmann::json first = summary();
  ends({"--share", "time-slices", "--processes", "2"}, compute);
  EXPECT_EQ(summary(), first);
}

TEST_F(Systems, RefuseOptionsThatDoNotGoTogether) {
  expect_refusal(2, {"exec", "--processes", "2", "true"}, {"needs --share"});
  expect_refusal(2, {"exec", "--share", "time-slices", "--sm-cap", "50", "true"},
                 {"needs --share mps"});
  expect_refusal(2, {"exec", "--share", "mps", "--sm-cap", "50,30", "true"}, {"2 caps"});
  expect_refusal(2, {"exec", "--share", "mps", "--sm-cap", "0", "true"}, {"not a percentage"});
  expect_refusal(2, {"exec", "--share", "mps", "--", "true", ":"}, {"between two commands"});
}

}  // namespace
}  // namespace hgemmsim
