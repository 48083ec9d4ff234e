// However a kernel for Hopper or Blackwell is driven, it takes the same cycles.
#include <gmock/gmock.h>

#include "sim/base/platform/files.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/session.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/text_trace.hpp"

namespace hgemmsim {
namespace {

class HopperRung : public testing::TestWithParam<const char*> {
 protected:
  Cycle run(const RunOptions& options, const SourceWrapper& wrap = {}) const {
    const RunResult result = Session(gpu).run({workload, options}, wrap);
    return result.report.statistics.cycles;
  }

  static Cycle replay(const TraceFile& trace, const GpuConfig& on) {
    return Device(on).run(*make_replay(trace, trace.header().program), {}).cycles;
  }

  // With so short a time limit, some waits fail and others succeed.
  GpuConfig gpu = load_gpu(std::string_view(GetParam()).starts_with("tcgen05") ? "b200" : "h100",
                           {"sm.count=6", "sm.gpcs=3", "mbarrier.time_limit=500"});
  Workload workload = load_workload(GetParam(), {"M=512", "N=512", "K=384"}, gpu.sm.count);
};

TEST_P(HopperRung, TakesTheSameCyclesOnAnyThreadsAndWithoutValues) {
  const Cycle cycles = run({});
  EXPECT_EQ(run({.timing = {.threads = 3}}), cycles);
  EXPECT_EQ(run({.timing_only = true, .timing = {.threads = 2}}), cycles);
}

TEST_P(HopperRung, ReplaysFromBothFormsAndOnASlowerGpu) {
  const ScratchFolder folder;
  std::optional<Recorder> recorder;
  const Cycle cycles = run({.timing_only = true}, [&](TraceSource& live) -> TraceSource& {
    return recorder.emplace(live);
  });
  recorder->save(folder.path() / "a.zst", {}, gpu.sm.divergence);
  const auto compressed = open_trace(folder.path() / "a.zst");
  save_text(*compressed, {}, folder.path() / "a.trace");
  EXPECT_FALSE(compressed->header().depends_on_time);
  EXPECT_EQ(replay(*compressed, gpu), cycles);
  EXPECT_EQ(replay(*open_trace(folder.path() / "a.trace"), gpu), cycles);
  gpu.tma.latency = 20'000;
  EXPECT_GT(replay(*compressed, gpu), cycles + 15'000);
}

INSTANTIATE_TEST_SUITE_P(Ladder, HopperRung,
                         testing::Values("wgmma", "warp-specialised", "persistent", "tcgen05",
                                         "tcgen05-pairs"));

}  // namespace
}  // namespace hgemmsim
