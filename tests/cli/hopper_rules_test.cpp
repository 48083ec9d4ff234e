// Hopper's rules under `hgemmsim run`, including those that cannot be tried on a real GPU.
#include <fmt/format.h>

#include "sim/frontend/toolchain/find_tool.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

class HopperRules : public Cli, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "sass" && (!find_tool("ptxas") || !find_tool("nvdisasm")))
      GTEST_SKIP() << "SASS needs ptxas and nvdisasm";
  }

  /// Runs a kernel of data/hopper-rules.ptx. `more` is added to its workload file.
  Outcome launch(const std::string& kernel, int threads, int n, const Words& options = {},
                 const std::string& more = "") const {
    write_file(path("rules.yaml"),
               fmt::format("version: 1\nsource: {}\nkernel: {}\ngrid: [4]\nblock: [{}]\n"
                           "buffers:\n  data: {{type: f16, shape: [256], init: random}}\n"
                           "args: [map, data, {}]\n"
                           "tensor_maps:\n  map: {{buffer: data, box: [32]}}\n{}",
                           source("tests/cli/data/hopper-rules.ptx"), kernel, threads, n, more));
    const Words arguments = Words{"run", "rules.yaml", "--isa", GetParam()} + options;
    return GetParam() == "sass" ? start(Words{"hgemmsim"} + arguments) : hgemmsim(arguments);
  }

  void expect_success(const std::string& kernel, int threads, int n) const {
    for (const Words& options : {Words{}, Words{"--timing-only"}}) {
      const Outcome outcome = launch(kernel, threads, n, options);
      EXPECT_EQ(outcome.status, 0) << kernel << ": " << outcome.errors;
    }
  }

  /// The message must not depend on the threads, or on whether values are computed.
  void expect_fault(const std::string& kernel, int threads, int n, const std::string& cause) const {
    const Outcome outcome = launch(kernel, threads, n, {"--threads", "1"});
    EXPECT_EQ(outcome.status, 1) << kernel;
    EXPECT_THAT(outcome.errors, testing::HasSubstr(cause));
    EXPECT_THAT(outcome.errors, testing::ContainsRegex("hopper-rules.ptx[^:]*:[0-9]+"));
    EXPECT_EQ(launch(kernel, threads, n, {"--threads", "2", "--timing-only"}).errors,
              outcome.errors);
  }

  void expect_refused(const std::string& kernel, int threads, const std::string& more,
                      const std::string& cause) const {
    const Outcome outcome = launch(kernel, threads, 0, {}, more);
    EXPECT_EQ(outcome.status, 2) << kernel;
    EXPECT_THAT(outcome.errors, testing::HasSubstr("rules.yaml: "));
    EXPECT_THAT(outcome.errors, testing::HasSubstr(cause));
  }
};

TEST_P(HopperRules, TensorCopies) {
  expect_success("load_at", 1, -8);
  expect_fault("load_at", 1, 2, "which is byte 4: a box must start at a multiple of 16 bytes");
  expect_fault("local_map", 1, 0, "uses a tensor map in local memory");
  expect_success("own_map", 32, 32);
  expect_fault("own_map", 32, 12, "a row of the box is a multiple of 16 bytes, not 24");
  expect_refused("load_at", 1, "  huge: {buffer: data, shape: [1, 1, 256], box: [2, 256, 256]}\n",
                 "tensor map huge: the box has 262144 bytes");
}

TEST_P(HopperRules, WgmmaNeedsAWholeWarpgroupAndItsFactors) {
  expect_success("multiply", 128, 128);
  expect_fault("multiply", 64, 128, "a block of 64 threads leaves this warpgroup only 2");
  expect_fault("multiply", 128, 96, "warp 3 exits after 0 of them");
  expect_fault("multiply", 128, 65536, "out of bounds");
}

TEST_P(HopperRules, SetmaxnregDrawsOnTheBlocksPool) {
  expect_success("share_registers", 384, 128);
  expect_fault("share_registers", 384, 0,
               "from 168 to 240, which takes 2304 from the block's pool of 0");
  expect_success("ignored_request", 128, 0);
  expect_fault("raise_by_decrease", 128, 0,
               "has 40 registers, which setmaxnreg.dec cannot raise to 64");
}

TEST_P(HopperRules, Clusters) {
  expect_fault("late_read", 1, 0, "block of rank 1, which has exited");
  expect_fault("late_read", 1, 1, "block of rank 0, which has exited");
  expect_success("arrive_often", 64, 1);
  expect_fault("arrive_often", 64, 0, "without having arrived");
  expect_fault("arrive_often", 64, 2, "a second time before the barrier is complete");
}

TEST_P(HopperRules, LaunchDirectives) {
  expect_success("required_block", 32, 0);
  expect_refused("required_block", 16, "", "requires blocks of 32 x 1 x 1 threads");
  expect_refused("required_cluster", 32, "cluster: [4]", "requires clusters of 2 x 1 x 1 blocks");
  expect_refused("any_cluster", 32, "", "must be launched with a cluster size");
  EXPECT_EQ(launch("any_cluster", 32, 0, {}, "cluster: [1]").status, 0);
  expect_refused("small_cluster", 32, "cluster: [4]", "clusters of at most 2 blocks");
  EXPECT_EQ(launch("small_cluster", 32, 0, {}, "cluster: [2]").status, 0);

  const auto report =
      nlohmann::json::parse(launch("counts_clusters", 1, 0, {"--json", "-"}).output);
  EXPECT_EQ(report["launch"]["grid"][0], 8);
  EXPECT_EQ(report["launch"]["block"][0], 32);
}

INSTANTIATE_TEST_SUITE_P(Readers, HopperRules, testing::Values("ptx", "sass"));

}  // namespace
}  // namespace hgemmsim
