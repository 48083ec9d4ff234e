#include <gtest/gtest.h>

#include <map>

#include "tests/timing/scripted_source.hpp"

namespace hgemmsim::timing {
namespace {

/// Adds up what it hears.
struct Tally : SmObserver {
  void on_launch(Cycle /*start*/) override {}
  void on_warp_start(WarpSlot warp, std::uint64_t /*block*/, int /*index*/, Cycle start) override {
    heard_until[{warp.sub_core, warp.slot}] = start;
  }
  void on_cycles(WarpSlot warp, std::uint32_t /*pc*/, Stall reason, Cycle from,
                 Cycle until) override {
    Cycle& heard = heard_until.at({warp.sub_core, warp.slot});
    EXPECT_GE(from, heard);
    warp_cycles[static_cast<int>(Stall::wait)] += from - heard;
    warp_cycles[static_cast<int>(reason)] += until - from;
    heard = until;
  }
  void on_activity(WarpSlot /*warp*/, std::uint32_t /*pc*/, Activity activity, Cycle from,
                   Cycle until) override {
    if (activity == Activity::banks) bank_cycles += until - from;
  }

  std::map<std::pair<int, int>, Cycle> heard_until;
  std::array<std::uint64_t, kStallCount> warp_cycles{};
  std::uint64_t bank_cycles = 0;
};

TEST(Observer, HearsEveryCycleOfItsSmAndChangesNone) {
  const GpuConfig gpu = load_gpu("h100");
  const Scripted kernel{.body = "ld.shared.u32 r2, [r0]; write=0\nnop; wait=0\nnop\nbar.sync 0",
                        .unroll = 8,
                        .rounds = 3,
                        .warps = 12,
                        .address = [](const Site& at) { return at.lane * 16; }};
  Tally tally;
  ScriptedSource source(kernel, gpu);
  const Statistics statistics = Device(gpu).run(source, {.observer = &tally});
  EXPECT_EQ(tally.warp_cycles, statistics.warp_cycles);
  EXPECT_EQ(tally.bank_cycles, statistics.counters.shared_wavefronts);
  EXPECT_EQ(statistics.cycles, time_kernel(kernel, gpu).cycles);
}

}  // namespace
}  // namespace hgemmsim::timing
