#include "sim/streams/timeline.hpp"

#include <gmock/gmock.h>

#include <random>

#include "sim/config/load_config.hpp"
#include "sim/streams/task_costs.hpp"

namespace hgemmsim::cuda {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

Task kernel_task(double duration, std::uint64_t blocks, std::uint64_t slots, float issue = 0) {
  Task task{.kind = Task::Kind::kernel, .duration = duration, .blocks = blocks, .slots = slots};
  task.load_of(Resource::issue) = issue;
  return task;
}

std::vector<double> ends_of(const std::deque<Timeline::Entry>& entries) {
  std::vector<double> ends(entries.size());
  std::ranges::transform(entries, ends.begin(), &Timeline::Entry::end);
  return ends;
}

/// Each on a stream of its own, all queued at time 0.
void expect_ends(const std::vector<Task>& tasks, const std::vector<double>& expected) {
  Timeline timeline;
  for (const Task& task : tasks) timeline.add(task, {});
  timeline.wait_for_all();
  EXPECT_THAT(ends_of(timeline.entries()), Pointwise(DoubleNear(1e-5), expected));
}

TEST(Timeline, ATaskAloneTakesItsOwnTimeWhateverItsWaves) {
  for (const int blocks : {1, 10, 11, 35}) expect_ends({kernel_task(12, blocks, 10, 1)}, {12});
}

TEST(Timeline, SmallKernelsRunSideBySide) {
  expect_ends({kernel_task(10, 3, 10, 0.3F), kernel_task(7, 4, 10, 0.3F)}, {10, 7});
}

TEST(Timeline, BlocksThatDoNotFitWaitForAWholeWave) {
  const Task task = kernel_task(10, 4, 10);
  expect_ends({task, task, task}, {10, 10, 20});
}

TEST(Timeline, TheNextKernelFillsTheLastWave) {
  expect_ends({kernel_task(20, 15, 10), kernel_task(10, 5, 10)}, {20, 20});
}

TEST(Timeline, AFullUnitIsSharedFairly) {
  expect_ends({kernel_task(10, 1, 10, 1), kernel_task(10, 1, 10, 1)}, {20, 20});
  // The modest one gets all it wants, and the other the remaining three quarters.
  expect_ends({kernel_task(10, 1, 10, 1), kernel_task(10, 1, 10, 0.25F)}, {12.5, 10});
}

TEST(Timeline, PriorityOvertakesWaitingBlocksButNotRunningOnes) {
  Task urgent = kernel_task(5, 10, 10);
  urgent.priority = -1;
  expect_ends({kernel_task(30, 30, 10), urgent}, {35, 15});
}

TEST(Timeline, EachGpuHasItsOwnSmsAndALinkIsSharedByItsCopies) {
  const GpuConfig gpu = load_gpu("h100", {"peer.rate=100", "peer.copy_latency=0"});
  Timeline timeline(3);
  Task other = kernel_task(10, 10, 10, 1);
  other.gpu = 1;
  for (const Task& task :
       {kernel_task(10, 10, 10, 1), other, peer_task(gpu, 0, 2, true, 1'000'000),
        peer_task(gpu, 1, 2, true, 1'000'000), peer_task(gpu, 2, 0, true, 1'000'000)})
    timeline.add(task, {});
  timeline.wait_for_all();
  EXPECT_THAT(ends_of(timeline.entries()),
              Pointwise(DoubleNear(1e-5), {10.0, 10.0, 20.0, 20.0, 10.0}));
}

TEST(Timeline, KernelsThatReadFromAllTheirPeersLoadEveryLinkAlike) {
  Timeline timeline(3);
  for (const int gpu : {0, 1, 2}) {
    Task task = kernel_task(10, 1, 1);
    task.gpu = gpu;
    task.accessed_peers = 7 ^ 1U << gpu;
    task.load_of(Resource::peer_in) = 1;
    timeline.add(task, {});
  }
  timeline.wait_for_all();
  EXPECT_NEAR(timeline.host_time(), 10, 1e-5);
}

/// Each task in a process of its own, all queued at time 0.
std::vector<double> shared_ends(const std::vector<Task>& tasks,
                                std::optional<SharingConfig> slices) {
  Engines engines(1);
  if (slices) engines.slice_time(*slices);
  for (int process = 0; const Task& task : tasks)
    engines.release(engines.hold({}, process++), task);
  engines.run_until(1000);
  return ends_of(engines.entries());
}

TEST(Timeline, ProcessesTakeTurnsWithASwitchBetweenThem) {
  const Task small = kernel_task(25, 1, 10);
  // Slices of 10, 10, 10, 10, 5 and 5, and the ends of the five switches.
  EXPECT_THAT(shared_ends({small, small}, SharingConfig{10'000, 1000}),
              Pointwise(DoubleNear(1e-5), {49.0, 55.0, 11.0, 22.0, 33.0, 44.0, 50.0}));
  EXPECT_THAT(shared_ends({small, small}, {}), Pointwise(DoubleNear(1e-5), {25.0, 25.0}));
}

TEST(Timeline, ACapLimitsAProcessButReservesNothing) {
  Task capped = kernel_task(20, 10, 5, 1);
  capped.engine_share = 0.5;
  EXPECT_THAT(shared_ends({capped, capped}, {}), Pointwise(DoubleNear(1e-5), {20.0, 20.0}));
  EXPECT_THAT(shared_ends({kernel_task(10, 10, 10), capped}, {}),
              Pointwise(DoubleNear(1e-5), {10.0, 30.0}));
}

TEST(Timeline, TheClockFallsAfterAnIntervalOfHeavyWorkAndRecoversInAPause) {
  const GpuConfig gpu =
      load_gpu("h100", {"clocks.sm=1000", "energy.idle_power=100", "power.limit=500",
                        "scaling.clock_share=0", "scaling.leakage_share=0",
                        "power.voltage_exponent=1", "power.interval=100000"});
  Timeline timeline;
  timeline.limit_power(gpu);
  const auto time_of = [&](double duration) {
    Task task = kernel_task(duration, 10, 10);
    task.power = {.mhz = 1000, .watts = 1600};
    const double start = timeline.host_time();
    timeline.add(task, {});
    timeline.wait_for_all();
    return timeline.host_time() - start;
  };
  // The limit allows half the clock, from the end of the first 100 microseconds.
  EXPECT_NEAR(time_of(300), 100 + 2 * 200, 0.01);
  EXPECT_NEAR(time_of(20), 2 * 20, 0.01);
  timeline.spend(1000);
  EXPECT_NEAR(time_of(20), 20, 0.01);
}

TEST(Timeline, EachDirectionHasOneEngine) {
  const Task in{.kind = Task::Kind::to_device, .duration = 4};
  const Task out{.kind = Task::Kind::from_device, .duration = 4};
  expect_ends({in, in, out, kernel_task(4, 10, 10)}, {4, 8, 4, 4});
}

TEST(Timeline, TheHostSeesOnlyWhatHasHappened) {
  Timeline timeline;
  const std::array task = {timeline.add(kernel_task(10, 1, 1), {})};
  timeline.spend(9);
  EXPECT_FALSE(timeline.are_done(task));
  EXPECT_TRUE(timeline.wait(task));
  EXPECT_DOUBLE_EQ(timeline.host_time(), 10);
  EXPECT_FALSE(timeline.wait(task));
}

TEST(Timeline, RandomTasksKeepTheirOrderAndNeverBeatTheirOwnTime) {
  std::mt19937 random(8);
  Timeline timeline;
  std::vector<std::vector<Timeline::Id>> after(400);
  double serial = 0;
  for (std::size_t id = 0; id < after.size(); ++id) {
    Task task =
        kernel_task(random() % 20, 1 + random() % 30, 1 + random() % 12, random() % 11 / 10.0F);
    task.kind = static_cast<Task::Kind>(1 + random() % 4);
    task.latency = random() % 3;
    task.priority = -static_cast<int>(random() % 2);
    while (id > 0 && random() % 2 == 0) after[id].push_back(random() % id);
    timeline.spend(1);
    timeline.add(task, after[id]);
    if (random() % 50 == 0) timeline.wait(after[id]);
    serial += 1 + task.latency + 2 * task.duration;
  }
  timeline.wait_for_all();
  for (std::size_t id = 0; id < after.size(); ++id) {
    const Timeline::Entry& entry = timeline.entries()[id];
    double ready = entry.queued;
    for (const Timeline::Id earlier : after[id])
      ready = std::max(ready, timeline.entries()[earlier].end);
    ASSERT_TRUE(entry.done);
    EXPECT_GE(entry.start, ready + entry.task.latency - 1e-6);
    EXPECT_GE(entry.end - entry.start, entry.task.duration - 1e-6);
  }
  EXPECT_LT(timeline.host_time(), serial);
}

}  // namespace
}  // namespace hgemmsim::cuda
