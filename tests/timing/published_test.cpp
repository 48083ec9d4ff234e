// The GPUs that were never measured here, against figures that others have published for them.
#include <gtest/gtest.h>

#include "tests/timing/scripted_source.hpp"

namespace hgemmsim::timing {
namespace {

struct PublishedGpu {
  const char* name;
  double shared, l1, l2, dram;  ///< Latencies, in cycles.
  double read_gb_per_s;
  double read_error_percent;  ///< The model's error in that rate, as docs/accuracy.md states it.
};

class Published : public testing::TestWithParam<PublishedGpu> {
 protected:
  const GpuConfig gpu = bare_gpu({"launch.overhead=0"}, GetParam().name);
};

TEST_P(Published, LatenciesAreWithinATenth) {
  const auto chain = [](const std::string& space, std::uint64_t step) {
    return Scripted{.body = "ld." + space + ".u32 r0, [r0]; write=0 wait=0",
                    .tail = "exit; wait=0",
                    .address = [step](const Site& at) { return at.round * step; }};
  };
  const PublishedGpu& published = GetParam();
  EXPECT_NEAR(cycles_per_body(chain("shared", 0), gpu), published.shared, published.shared / 10);
  EXPECT_NEAR(cycles_per_body(chain("global", 0), gpu), published.l1, published.l1 / 10);

  Scripted walk = chain("global", 4224);
  walk.rounds = 400;
  ScriptedSource source(walk, gpu);
  Device device(gpu);
  EXPECT_NEAR(device.run(source, {}).cycles / 400.0, published.dram, published.dram / 10);
  EXPECT_NEAR(device.run(source, {}).cycles / 400.0, published.l2, published.l2 / 10);
}

TEST_P(Published, TheRateOfReadingDramHasTheStatedError) {
  const Scripted stream{
      .body = "ld.global.u32 {r0..r3}, [r4]; write=0",
      .tail = "exit; wait=0",
      .rounds = 128,
      .warps = 8,
      .blocks = gpu.sm.count,
      .address = [](const Site& at) { return (at.warp * 128 + at.round) * 512 + at.lane * 16; }};
  const Statistics run = time_kernel(stream, gpu);
  const double gb_per_s = run.counters.dram_read_bytes / run.time_us / 1000;
  EXPECT_NEAR(100 * (gb_per_s / GetParam().read_gb_per_s - 1), GetParam().read_error_percent, 3);
}

INSTANTIATE_TEST_SUITE_P(Gpus, Published,
                         testing::Values(PublishedGpu{"v100", 19, 28, 212, 430, 867, -4},
                                         PublishedGpu{"t4", 23, 32, 188, 434, 220, 35},
                                         PublishedGpu{"a100", 23, 33, 206, 544, 1500, -4}),
                         [](const auto& gpu) { return gpu.param.name; });

}  // namespace
}  // namespace hgemmsim::timing
