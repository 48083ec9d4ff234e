#include "tests/expect_error.hpp"
#include "tests/trace/trace_helpers.hpp"

namespace hgemmsim {
namespace {

TEST(AsynchronousEvents, KeepTheirTextWhenPrinted) {
  const std::string text = printed(*trace_of(
      "grid 2\ncluster 2\nwarp 0\n"
      "cp.bulk.shared.global [r0], [r2.b64], r1; on=3 tile=0x100 + 64*block row=32 rows=2*512 "
      "rows=3*0 size=400 mbarrier=0x1000400 multicast=3 tile=0 size=16\n"
      "mbarrier.test_wait.shared p0, [r0], r1; at=0x400 + 8*lane with=1 may_fail at_once\n"
      "cluster.arrive; mask=1 barrier=none"));
  for (const char* part :
       {"cluster 2, 1, 1", "may_fail at_once at=0x400+8*lane with=0x1", "barrier=none",
        "tile=0x140 row=32 rows=2*512 rows=3*0 size=400 mbarrier=0x1000400 multicast=0x3 tile=0x0"})
    EXPECT_THAT(text, testing::HasSubstr(part));
  EXPECT_EQ(printed(*parse_text_trace(text, "a.trace")), text);
}

TEST(AsynchronousEvents, ThatTimingCouldNotTakeAreRefused) {
  const std::string copy = "cp.bulk.shared.global [r0], [r2.b64], r1; ";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {copy, "needs tile="},
      {copy + "row=16", "belongs after the tile="},
      {copy + "tile=0 row=16 rows=0*16", "at least one row"},
      {copy + "tile=0 row=4096 rows=65536*16 rows=65536*16", "under 16 MiB"},
      {copy + "tile=0 row=16 multicast=2", "a block that the cluster does not have"},
      {"cp.bulk.global.global [r0], [r2]; tile=0", "between global and shared memory"},
      {"mbarrier.init.shared [r0], 1; at=0x400", "its operand in with="},
      {"mbarrier.init.shared [r0], 1; at=0x1000400 with=1", "in a block of the cluster"},
      {"wgmma.wait_group r0", "takes a number"},
      {"cluster.wait; may_fail", "only a wait for an mbarrier can fail"},
      {"cluster.wait; barrier=none", "an event signals if"}};
  for (const auto& test : cases) {
    EXPECT_THAT(message_of([&] { printed(*trace_of("warp 0\n" + test.first)); }),
                testing::AllOf(testing::HasSubstr("a.trace:3"), testing::HasSubstr(test.second)));
  }
}

}  // namespace
}  // namespace hgemmsim
