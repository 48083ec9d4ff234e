// The traffic of a cp.async that reads less than it writes.
#include <fmt/format.h>

#include "sim/workload/stored_listing.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

class ShortCopy : public Cli {
 protected:
  /// Expects this many sectors at L1 and at L2: in a full run, in one without values, and in
  /// replays of both forms of trace.
  void expect_sectors(const Words& input, int sectors) const {
    SCOPED_TRACE(testing::PrintToString(input));
    for (const char* file : {"a.trace", "a.trace.zst"})
      ASSERT_EQ(start(Words{"hgemmsim", "trace", "-o", file} + input).status, 0);
    for (const Words& run :
         {input, input + Words{"--timing-only"}, Words{"a.trace"}, Words{"a.trace.zst"}}) {
      const auto counters =
          nlohmann::json::parse(start(Words{"hgemmsim", "run", "--json", "-"} + run).output)
              .at("counters");
      EXPECT_EQ(counters["global_load_sectors"], sectors) << run.back();
      EXPECT_EQ(counters["l2_sectors"], sectors) << run.back();
    }
  }

  void expect_only_readers_to_count(const std::string& isa) const {
    struct Case {
      const char* kernel;
      int readers, bytes, sectors;
    };
    // Two neighbouring threads share a sector, and each thread makes two copies.
    for (const auto& [kernel, readers, bytes, sectors] :
         {Case{"short_copy", 256, 16, 256}, Case{"short_copy", 256, 0, 0},
          Case{"short_copy", 256, 3, 256}, Case{"short_copy", 42, 16, 42},
          Case{"ignored_copy", 0, 16, 0}, Case{"ignored_copy", 42, 16, 42}}) {
      expect_sectors(
          {source("tests/cli/data/short-copy.yaml"), "--isa", isa, "--param",
           fmt::format("kernel={}", kernel), "--param", fmt::format("READERS={}", readers),
           "--param", fmt::format("BYTES={}", bytes)},
          sectors);
    }
  }
};

TEST_F(ShortCopy, CountsOnlyTheLanesThatReadInPtx) { expect_only_readers_to_count("ptx"); }

TEST_F(ShortCopy, CountsOnlyTheLanesThatReadInSass) {
  if (!installed_toolkit()) GTEST_SKIP() << "nvcc, ptxas or nvdisasm is not installed";
  expect_only_readers_to_count("sass");
}

}  // namespace
}  // namespace hgemmsim
