// Each command says when PTX runs in place of SASS.
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/workload/stored_listing.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

class FallbackToPtx : public Cli {
 protected:
  static int fallbacks_in(const Outcome& outcome) {
    int count = 0;
    for (std::size_t at = 0; (at = outcome.errors.find("Trying its PTX", at)) != std::string::npos;
         ++at)
      ++count;
    return count;
  }
};

TEST_F(FallbackToPtx, IsAnnouncedOnceByEachCommand) {
  const std::string workload = workload_for("if_else");
  for (const Words& command : {Words{"run"}, Words{"run", "--warm"}, Words{"profile"},
                               Words{"occupancy"}, Words{"sweep", "--vary", "sm.count=1,2,3"}}) {
    const Words line = Words{"HGEMMSIM_NVDISASM=none", "hgemmsim"} + command + Words{workload};
    const Outcome outcome = start(line);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(fallbacks_in(outcome), 1) << command[0] << outcome.errors;
    EXPECT_EQ(fallbacks_in(start(line + Words{"--isa", "ptx"})), 0) << command[0];
  }
}

TEST_F(FallbackToPtx, AppliesToEachKernelUnderExec) {
  if (!installed_toolkit()) GTEST_SKIP() << "nvcc, ptxas or nvdisasm is not installed";
  for (const auto& [flag, fallbacks] : {std::pair{"-O3", 1}, std::pair{"-G", 2}}) {
    SCOPED_TRACE(flag);
    const Outcome built = start({*find_tool("nvcc"), flag, "-arch=sm_90", "-cudart=shared", "-o",
                                 "mixed", source("tests/cuda/programs/mixed_code.cu")});
    ASSERT_EQ(built.status, 0) << built.errors;
    const Outcome outcome = start({"hgemmsim", "exec", "-q", "./mixed"});
    EXPECT_EQ(outcome.output, "2\n") << outcome.errors;
    EXPECT_THAT(outcome.errors, testing::HasSubstr("third has instructions that cannot run"));
    EXPECT_EQ(fallbacks_in(outcome), fallbacks);
    EXPECT_EQ(start({"hgemmsim", "exec", "-q", "--isa", "sass", "./mixed"}).status, 2);
  }
  const Outcome bare = start({"HGEMMSIM_NVDISASM=none", "hgemmsim", "exec", "-q", "./mixed"});
  EXPECT_EQ(bare.output, "2\n");
  EXPECT_THAT(bare.errors, testing::HasSubstr("nvdisasm is needed"));
}

}  // namespace
}  // namespace hgemmsim
