#include <gmock/gmock.h>

#include "sim/timing/block_dispatcher.hpp"
#include "sim/timing/sm/fetch_cache.hpp"
#include "tests/timing/scripted_source.hpp"

namespace hgemmsim::timing {
namespace {

TEST(BlockDispatcher, ItsLeadHidesItsRateOnlyInTheFirstWave) {
  const LaunchConfig config =
      load_gpu("h100",
               {"launch.block_interval=10", "launch.dispatch_lead=25", "launch.block_latency=100"})
          .launch;
  BlockDispatcher dispatcher(config, 7, 5, 1, 1000);
  std::vector<Cycle> starts;
  const auto note = [&](int /*sm*/, std::uint64_t /*block*/, Cycle time) {
    starts.push_back(time);
  };
  dispatcher.dispatch(2000, note);
  dispatcher.note_end(0, 2000);
  dispatcher.note_end(1, 2000);
  dispatcher.dispatch(3000, note);
  EXPECT_THAT(starts, testing::ElementsAre(1000, 1000, 1000, 1005, 1015, 2100, 2110));
}

TEST(InstructionCache, CodeThatWasNotPreloadedComesFromDramOnce) {
  const FetchConfig fetch =
      bare_gpu({"fetch.miss_latency=50", "fetch.prefetch_lines=0", "fetch.preload_size=1KiB",
                "fetch.dram_latency=700", "fetch.dram_lines=2"})
          .fetch;
  FetchCache first = FetchCache::for_instructions(fetch);
  EXPECT_EQ(first.fetch(7, 0), 50);
  EXPECT_EQ(first.fetch(8, 1000), 1700);
  EXPECT_EQ(first.fetch(9, 2000), 2050);
  EXPECT_EQ(first.fetch(10, 3000), 3700);

  FetchCache second = FetchCache::for_instructions(fetch);
  for (const FetchCache::Run run : first.take_new_runs()) second.note_run(run);
  EXPECT_EQ(second.fetch(8, 3000), 3050);
  EXPECT_EQ(second.fetch(10, 3100), 3700);
}

TEST(ConstantCache, MissesTakeLongerOnlyInCodeThatIsNew) {
  const auto cold_and_warm = [](const std::string& setting) {
    const GpuConfig gpu = bare_gpu({setting});
    Device device(gpu);
    const auto run = [&] {
      ScriptedSource source({.body = "add.u32 r0, r0, c[0][0x210]"}, gpu);
      return device.run(source, {}).active_cycles;
    };
    return std::array{run(), run()};
  };
  const auto [cold, warm] = cold_and_warm("fetch.cold_constant_latency=0");
  EXPECT_THAT(cold_and_warm("fetch.cold_constant_latency=70"),
              testing::ElementsAre(cold + 70, warm));
}

}  // namespace
}  // namespace hgemmsim::timing
