// The GPUs that were never measured here, against figures that others have published for them.
#include <gtest/gtest.h>

#include "tests/timing/scripted_source.hpp"

namespace hgemmsim::timing {
namespace {

struct PublishedGpu {
  const char* name;
  const char* preset;
  std::vector<std::string> changes;  ///< From the preset to its sibling that was measured.
  double shared, l1, l2, dram;       ///< Latencies, in cycles; 0 if none was published.
  double read_gb_per_s;
  double read_error_percent;  ///< The model's error in that rate, as docs/accuracy.md states it.
};

std::ostream& operator<<(std::ostream& out, const PublishedGpu& gpu) { return out << gpu.name; }

class Published : public testing::TestWithParam<PublishedGpu> {
 protected:
  static GpuConfig measured_card() {
    std::vector<std::string> changes = GetParam().changes;
    changes.emplace_back("launch.overhead=0");
    return bare_gpu(changes, GetParam().preset);
  }

  const GpuConfig gpu = measured_card();
};

TEST_P(Published, LatenciesAreWithinATenth) {
  const auto chain = [](const std::string& space, std::uint64_t step) {
    return Scripted{.body = "ld." + space + ".u32 r0, [r0]; write=0 wait=0",
                    .tail = "exit; wait=0",
                    .address = [step](const Site& at) { return at.round * step; }};
  };
  const PublishedGpu& published = GetParam();
  if (published.shared > 0) {
    EXPECT_NEAR(cycles_per_body(chain("shared", 0), gpu), published.shared, published.shared / 10);
  }
  EXPECT_NEAR(cycles_per_body(chain("global", 0), gpu), published.l1, published.l1 / 10);

  Scripted walk = chain("global", 4224);
  walk.rounds = 400;
  ScriptedSource source(walk, gpu);
  Device device(gpu);
  EXPECT_NEAR(device.run(source, {}).cycles / 400.0, published.dram, published.dram / 10);
  EXPECT_NEAR(device.run(source, {}).cycles / 400.0, published.l2, published.l2 / 10);
}

TEST_P(Published, TheRateOfReadingDramHasTheStatedError) {
  if (GetParam().read_gb_per_s == 0) GTEST_SKIP() << "none was published";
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

// The source of the last three reads 8 cycles more for L1 than others do, which are taken off here.
INSTANTIATE_TEST_SUITE_P(
    Gpus, Published,
    testing::Values(PublishedGpu{"v100", "v100", {}, 19, 28, 212, 430, 867, -4},
                    PublishedGpu{"t4", "t4", {}, 23, 32, 188, 434, 220, 4},
                    PublishedGpu{"a100", "a100", {}, 23, 33, 206, 544, 1500, -4},
                    PublishedGpu{"a40",
                                 "rtx3090",
                                 {"sm.count=84", "clocks.sm=1740", "clocks.l2=1740",
                                  "clocks.dram=7251", "dram.latency=1040"},
                                 0,
                                 33,
                                 250,
                                 547,
                                 680,
                                 0},
                    PublishedGpu{"l40",
                                 "rtx4090",
                                 {"sm.count=142", "sm.gpcs=12", "clocks.sm=2490", "l2.size=96MiB",
                                  "l2.slices=48", "clocks.dram=9001", "dram.latency=985"},
                                 0,
                                 34,
                                 274,
                                 613,
                                 845,
                                 0},
                    PublishedGpu{"rtx4090", "rtx4090", {}, 0, 32, 288, 628, 0, 0},
                    PublishedGpu{"rtx5090", "rtx5090", {}, 0, 36, 352, 928, 0, 0},
                    PublishedGpu{"b200", "b200", {}, 0, 32, 287, 852, 7260, 0}),
    [](const auto& gpu) { return gpu.param.name; });

}  // namespace
}  // namespace hgemmsim::timing
