#include "sim/streams/paging.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "sim/config/load_config.hpp"

namespace hgemmsim::cuda {
namespace {

class Pages : public testing::Test {
 protected:
  static constexpr std::uint64_t kBase = 1 << 30, kPage = 64 << 10, kBlock = 32 * kPage,
                                 kPages = 128;

  Pages() {
    for (const int one : {0, 1}) paging.set_room(one, 2 * kBlock);
    paging.add(kBase, kPages * kPage);
    paging.prefetch(kBase, kPages * kPage, Paging::kHost);
  }

  /// One warp accesses these pages in turn.
  Task access(const std::vector<std::uint64_t>& pages, bool writes = false, int on = 0) {
    std::vector<PageAccess> accesses;
    accesses.reserve(pages.size());
    for (const std::uint64_t page : pages) accesses.push_back({kBase + page * kPage, writes});
    return paging.serve_kernel({{accesses}}, on, 1);
  }
  void advise(Paging::Advice advice, int processor) {
    paging.advise(kBase, kPages * kPage, advice, processor);
  }

  const GpuConfig gpu = load_gpu("v100");
  Paging paging{gpu, 2};
};

TEST_F(Pages, OneFaultTakesABatchAndATransfer) {
  EXPECT_NEAR(access({5}).duration, 20.117 + kPage / 12e3, 1e-6);
  EXPECT_EQ(access({5}).faults, 0);
}

TEST_F(Pages, ASubtreeThatIsOverHalfPresentComesWhole) {
  std::vector<std::uint64_t> block(32);
  std::iota(block.begin(), block.end(), 0);
  const Task task = access(block);
  EXPECT_EQ(task.faults, 6);  // At pages 0, 1, 2, 4, 8 and 16.
  EXPECT_EQ(task.bytes, kBlock);
}

TEST_F(Pages, ABatchHoldsOneFaultOfEachSmForEachPage) {
  const PageLog log(320, {{{kBase}}, {{kBase}}});
  EXPECT_EQ(paging.serve_kernel(log, 0, 320).faults, gpu.sm.count);
}

TEST_F(Pages, TheOldestBlockIsEvictedWhole) {
  EXPECT_EQ(paging.prefetch(kBase, 2 * kBlock, 0).bytes, 2 * kBlock);
  EXPECT_EQ(access({64}).bytes, kBlock + kPage);
  EXPECT_EQ(access({32}).faults, 0);
  EXPECT_EQ(access({0}).faults, 1);
}

TEST_F(Pages, ThatAreReadMostlyAreCopiedUntilOneIsWritten) {
  advise(Paging::Advice::read_mostly, 0);
  access({0}, false, 0);
  access({0}, false, 1);
  EXPECT_EQ(paging.serve_host({{kBase}}).faults + access({0}).faults, 0);
  const Task collapse = access({0}, true);
  EXPECT_EQ(std::pair(collapse.faults, collapse.bytes), std::pair(1UL, 0UL));
  EXPECT_EQ(paging.resident_bytes(1), 0);
}

TEST_F(Pages, StayWhereAdviceKeepsThem) {
  advise(Paging::Advice::accessed_by, 1);
  EXPECT_THAT(paging.remote_ranges(1),
              testing::ElementsAre(RemoteRange{kBase, kBase + kPages * kPage}));
  access({0});
  EXPECT_EQ(paging.remote_ranges(1)[0],
            (RemoteRange{kBase, kBase + kPage, RemoteRange::Link::nvlink}));
  advise(Paging::Advice::preferred_location, Paging::kHost);
  EXPECT_EQ(access({1}).faults + access({0}, true, 1).faults, 0);
}

TEST_F(Pages, NeverOverfillAGpu) {
  std::mt19937 random(1);
  for (int step = 0; step < 500; ++step) {
    const std::uint64_t page = random() % kPages;
    const int on = random() % 2;
    if (random() % 4 == 0)
      paging.advise(kBase + page * kPage, kBlock, static_cast<Paging::Advice>(1 + random() % 6),
                    on);
    if (random() % 4 == 0) paging.prefetch(kBase + page * kPage, kBlock, on - 1);
    access({page}, random() % 2 == 0, on);
    ASSERT_LE(std::max(paging.resident_bytes(0), paging.resident_bytes(1)), 2 * kBlock);
  }
  paging.remove(kBase);
  EXPECT_EQ(paging.resident_bytes(0) + paging.resident_bytes(1), 0);
}

}  // namespace
}  // namespace hgemmsim::cuda
