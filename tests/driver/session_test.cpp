#include "sim/driver/session.hpp"

#include <gmock/gmock.h>

#include "sim/base/platform/files.hpp"
#include "sim/driver/read_module.hpp"
#include "sim/trace/trace_file.hpp"
#include "sim/workload/make_launch.hpp"

namespace hgemmsim {
namespace {

class Sessions : public testing::Test {
 protected:
  static auto refusal(const char* words) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
  }

  Session session_ = Session::open("h100", {"sm.count=4", "sm.gpcs=2", "sm.spare_count=0"});
  InputChoice tiled_{"tiled", mnk_overrides("64")};
  ScratchFolder folder_;
  std::filesystem::path trace_ = folder_.path() / "tiled.trace.zst";
};

TEST_F(Sessions, TimeAWorkloadItsTraceAndItsLiveLaunchAlike) {
  const Workload workload = std::get<Workload>(session_.load(tiled_));
  const RunResult run = session_.run({workload});
  const Cycle cycles = run.report.statistics.cycles;
  EXPECT_TRUE(run.report.check.value().passed);
  EXPECT_THAT(run.report.settings, testing::Contains("sm.count=4"));

  EXPECT_EQ(session_.run({workload, {}, trace_}).report.statistics.cycles, cycles);
  const Report replayed = session_.run({session_.load({trace_})}).report;
  EXPECT_EQ(replayed.mode, RunMode::replay);
  EXPECT_EQ(replayed.statistics.cycles, cycles);

  const Program program = load_program(workload, session_.gpu(), std::nullopt);
  std::vector<Buffer> memory = make_buffers(workload);
  const RunRequest live{
      LiveLaunch{"live", &program, make_launch(workload, program), memory_regions(memory)}};
  EXPECT_EQ(session_.run(live).report.statistics.cycles, cycles);
  const std::size_t c = workload.buffer_index("C");
  EXPECT_EQ(memory[c].hash(), run.buffers[c].hash());
}

TEST_F(Sessions, KeepTheCachesOnlyBetweenLiveLaunches) {
  const Workload workload = std::get<Workload>(session_.load(tiled_));
  const Program program = load_program(workload, session_.gpu(), std::nullopt);
  std::vector<Buffer> memory = make_buffers(workload);
  const RunRequest live{
      LiveLaunch{"live", &program, make_launch(workload, program), memory_regions(memory)}};
  const Report cold = session_.run(live).report;
  EXPECT_EQ(session_.run({workload}).report.statistics.cycles, cold.statistics.cycles);
  const Report warm = session_.run(live).report;
  EXPECT_FALSE(cold.warm);
  EXPECT_TRUE(warm.warm);
  EXPECT_LT(warm.statistics.cycles, cold.statistics.cycles);
  session_.flush_caches();
  EXPECT_EQ(session_.run(live).report.statistics.cycles, cold.statistics.cycles);
  EXPECT_THAT([&] { session_.run({live.input, {.warm = true}}); }, refusal("second time"));
}

TEST_F(Sessions, RefuseWhatATraceCannotDo) {
  session_.run({session_.load(tiled_), {}, trace_});
  const TraceInput trace{trace_};
  EXPECT_THAT([&] { session_.load({trace_, {"M=32"}}); }, refusal("its own code and sizes"));
  EXPECT_THAT([&] { session_.run({trace, {.isa = Isa::ptx}}); }, refusal("its own code"));
  EXPECT_THAT(
      [&] {
        session_.run({trace, {}, folder_.path() / "b.zst"});
      },
      refusal("only a workload"));
}

TEST_F(Sessions, NameNoWorkloadInATraceOfInputsFromMemory) {
  const std::vector<std::byte> zeros(std::size_t{64} * 64 * 2);
  tiled_.in_memory.arrays["A"] = zeros;
  session_.run({session_.load(tiled_), {}, trace_});
  EXPECT_EQ(open_trace(trace_)->header().origin.workload, "");
}

}  // namespace
}  // namespace hgemmsim
