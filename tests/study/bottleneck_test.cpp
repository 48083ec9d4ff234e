// What a profile names as the bottleneck, and what a report says of a changed key.
#include "sim/analysis/bottleneck.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/config/load_config.hpp"
#include "sim/report/key_notes.hpp"
#include "sim/report/units.hpp"
#include "tests/study/key_probes.hpp"
#include "tests/thorough.hpp"
#include "tools/study/resources.hpp"

namespace hgemmsim {
namespace {

/// The link, the launch and the other parts that kShrunk leaves alone, in its proportions.
const Words kInProportion =
    kShrunk + Words{"l2.link_bytes_per_cycle=32", "l2.size=1MiB", "launch.overhead=400"};

const std::vector<Words> kDesigns = {
    {},
    {"tensor.units=8", "tensor.operand_bytes_per_cycle=1024"},
    {"dram.bus_width=32", "l2.size=64KiB"},
    {"l2.link_bytes_per_cycle=4", "dram.bus_width=512"},
    {"shared.wavefront_cycles=4"},
    {"tensor.k=2", "crossbar.sm_read_bytes_per_cycle=16"},
    {"crossbar.latency=1000"},
    {"chiplets.count=2", "chiplets.link_bytes_per_cycle=4"},
};

const std::vector<Probe> kCorpus = {
    {"naive", "64x64x32"},
    {"coalesced", "64x64x64"},
    {"tiled", "64x64x64"},
    {"unrolled", "64x64x128"},
    {"register-tiled", "256x256x32"},
    {"double-buffered", "256x256x32"},
    {"wmma", "128x128x128"},
    {"wmma-staged", "256x256x64"},
    {"mma-pipelined", "256x256x128"},
    {"wgmma", "256x256x256"},
    {"warp-specialised", "256x256x256"},
    {"persistent", "256x512x256"},
    {"library", "512x256x256"},
};

Report report_on(const Probe& probe, const Words& settings) {
  const GpuConfig gpu = load_gpu("h100", settings);
  return run_probe(probe, gpu, gpu.sm.count).report;
}

class NamedBottleneck : public testing::TestWithParam<std::size_t> {};

// Each kernel meets one design, or with HGEMMSIM_THOROUGH all of them.
TEST_P(NamedBottleneck, GivesNearlyTheLargestGainWhenItIsDoubled) {
  const Probe& probe = kCorpus[GetParam()];
  for (std::size_t design = 0; design < kDesigns.size(); ++design) {
    if (!thorough() && design != GetParam() % kDesigns.size()) continue;
    const Words settings = kInProportion + kDesigns[design];
    const Report report = report_on(probe, settings);
    const analysis::Bottleneck bottleneck = analysis::find_bottleneck(report);
    double named = 0;
    std::pair<double, std::string> best;
    for (const study::Resource& resource : study::named_resources(report.gpu, 2)) {
      if (resource.settings.empty() || resource.name == "sm_count" || resource.name == "sub_cores")
        continue;
      const double speedup = report.statistics.time_us /
                             report_on(probe, settings + resource.settings).statistics.time_us;
      best = std::max(best, {speedup, resource.name});
      if (resource.name == resource_name(bottleneck.resource)) named = speedup;
    }
    const std::string outcome = fmt::format("{}, design {}: {} gives {:.3f} ({}), and {} {:.3f}",
                                            probe.input, design, resource_name(bottleneck.resource),
                                            named, bottleneck.reason, best.second, best.first);
    if (thorough()) fmt::print("{}\n", outcome);
    EXPECT_GE(named, 0.85 * best.first) << outcome;
  }
}

INSTANTIATE_TEST_SUITE_P(Corpus, NamedBottleneck, testing::Range<std::size_t>(0, kCorpus.size()));

TEST(Bottleneck, IsTheUnitThatSuppliesTheOperandsOfAWaitingTensorCore) {
  const Report report = report_on({.input = "persistent", .shape = "256x256x2048", .warm = true},
                                  {"sm.count=2", "tensor.units=8x"});
  EXPECT_EQ(busiest_units(report).front().name, "l1_and_shared");
  EXPECT_EQ(analysis::find_bottleneck(report).resource, ResourceGroup::shared_bandwidth);
  EXPECT_LT(report.statistics.utilisation.pipes[static_cast<int>(Pipe::tensor)], 0.2);
}

TEST(Bottleneck, IsTheLinkBetweenPartitionsOnceDramIsWideEnough) {
  const Probe stream{data_folder() / "traces/examples/stream.trace"};
  EXPECT_EQ(analysis::find_bottleneck(report_on(stream, {"dram.bus_width=0.5x"})).resource,
            ResourceGroup::dram_bandwidth);
  EXPECT_EQ(analysis::find_bottleneck(report_on(stream, {"dram.bus_width=2x", "dram.channels=2x"}))
                .resource,
            ResourceGroup::l2_link_bandwidth);
}

TEST(Bottleneck, OfALoneWarpThatWaitsForSpecialFunctionsIsNotSharedMemory) {
  const Report report = report_on({study_data("special-functions.trace")}, {});
  EXPECT_THAT(analysis::find_bottleneck(report).resource,
              testing::AnyOf(ResourceGroup::sfu_rate, ResourceGroup::arithmetic_latency));
  EXPECT_GT(busiest_units(report).front().busy, 0.4);
}

TEST(LaunchOverhead, IsATimeThatTheSmClockDoesNotChange) {
  const auto overhead_us = [](const Words& settings) {
    const Statistics statistics = report_on({"naive", "8x8x8"}, settings).statistics;
    return statistics.time_us - statistics.active_cycles / statistics.sm_clock_mhz;
  };
  EXPECT_NEAR(overhead_us({}), 3800.0 / 1980, 1e-3);
  EXPECT_NEAR(overhead_us({"clocks.sm=2x"}), 3800.0 / 1980, 1e-3);
}

struct NoteCase {
  std::string gpu, kernel, setting, words;
  bool leaves_cycles = true;
};

TEST(KeyNotes, SayWhyAKeyDoesNothingAndAreRight) {
  for (const auto& [gpu, kernel, setting, words, leaves_cycles] : std::vector<NoteCase>{
           {"h100", "wgmma", "tensor.pipeline_depth=500", "applies to mma.sync"},
           {"v100", "wmma-staged", "tensor.units=2x", "capped by tensor.operand_bytes_per_cycle"},
           {"h100", "wgmma", "tensor.operand_bytes_per_cycle=2x", "wgmma reads shared memory"},
           {"h100", "tiled", "tensor.units=2x", "does not use the tensor cores"},
           {"h100", "wmma", "wgmma.latency=500", "executes no wgmma"},
           {"h100", "wmma", "cluster.latency=9", "no clusters"},
           {"h100", "wmma", "pipes.fp64.interval=64", "no instruction"},
           {"h100", "wmma", "tlb.walk_latency=9000", "tlb.enabled"},
           {"h100", "wmma", "chiplets.link_latency=9000", "chiplets.count"},
           {"h100", "wmma", "sm.two_level_turn=9", "sm.scheduler"},
           {"v100", "wmma", "l2.link_latency=900", "partitions"},
           {"h100", "wmma", "host.call_time=9", "exec"},
           {"h100", "wmma", "sm.registers=2x", "resident already"},
           {"h100", "wmma", "sm.count=2x", "idle SMs", false},
           {"h100", "wmma", "dram.bus_width=2x", "unlikely to gain more", false}}) {
    SCOPED_TRACE(setting);
    const Probe probe{kernel, "128x128x64"};
    Report report = run_probe(probe, load_gpu(gpu, {setting}), 1).report;
    report.settings = {setting};
    const std::vector<KeyNote> notes = key_notes(report);
    ASSERT_EQ(notes.size(), 1);
    EXPECT_THAT(notes[0].text, testing::HasSubstr(words));
    EXPECT_THAT(text_report(report, false), testing::HasSubstr("Changed keys  " + notes[0].key));
    const double before = run_probe(probe, load_gpu(gpu), 1).report.statistics.cycles;
    EXPECT_NEAR(report.statistics.cycles, before, leaves_cycles ? 0 : 0.05 * before);
  }
}

TEST(KeyNotes, AreAbsentForAKeyThatActs) {
  for (const char* setting : {"tensor.k=0.25x", "wgmma.latency=500", "dram.latency=2x"})
    EXPECT_THAT(key_notes(report_on({"wgmma", "128x128x64"}, {setting})), testing::IsEmpty())
        << setting;
}

}  // namespace
}  // namespace hgemmsim
