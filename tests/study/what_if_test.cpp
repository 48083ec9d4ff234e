// What-ifs on compiled SASS, against closed forms.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "sim/config/load_config.hpp"
#include "sim/workload/stored_listing.hpp"
#include "tests/study/small_gpu.hpp"
#include "tools/study/worker.hpp"

namespace hgemmsim {
namespace {

study::Figures figures_of(const study::Point& point) {
  const study::Result result = study::perform({point});
  EXPECT_TRUE(result.ok()) << point.command() << "\n" << result.reason;
  return study::Figures(result.report);
}

double cycles_of(const study::Point& point) {
  return figures_of(point).number("cycles").value_or(0);
}

/// The cycles of one step of a kernel on a GPU.
using ClosedForm = std::function<double(const GpuConfig&)>;

double tensor_cycles(const GpuConfig& gpu, double multiply_adds) {
  const TensorConfig& tensor = gpu.datapath.tensor;
  return multiply_adds / (tensor.units * tensor.m * tensor.n * tensor.k);
}

double mma_interval(const GpuConfig& gpu) {
  return std::max(tensor_cycles(gpu, 16 * 8 * 16),
                  6.0 * 128 / gpu.datapath.tensor.operand_bytes_per_cycle);
}

ClosedForm pipe_figure(Pipe pipe, int PipeConfig::*figure) {
  return [=](const GpuConfig& gpu) { return gpu.datapath.pipe(pipe).*figure; };
}

/// Expects each change to scale the time of a step as the form says. Two lengths are run, so that
/// the start and the end of the kernel cancel.
void expect_closed_form(const study::Point& point, const std::string& param, int length,
                        const ClosedForm& form, const std::vector<Words>& changes) {
  const auto measure = [&](const Words& change) {
    study::Point shorter = point;
    shorter.settings = point.settings + change;
    shorter.isa = "sass";
    study::Point longer = shorter;
    shorter.params.push_back(fmt::format("{}={}", param, length));
    longer.params.push_back(fmt::format("{}={}", param, 2 * length));
    return std::pair{cycles_of(longer) - cycles_of(shorter),
                     form(load_gpu(point.gpu, shorter.settings))};
  };
  const auto [cycles, expected] = measure({});
  for (const Words& change : changes) {
    const auto [new_cycles, new_expected] = measure(change);
    const double ratio = new_expected / expected;
    const std::string title = fmt::format("{} with {}", point.input, fmt::join(change, " "));
    EXPECT_GT(std::abs(ratio - 1), 0.15) << title << " would show nothing";
    EXPECT_NEAR(new_cycles / cycles, ratio, 0.05 * ratio) << title;
  }
}

class OneUnit : public testing::Test {
 protected:
  void SetUp() override {
    if (!installed_toolkit()) GTEST_SKIP() << "its kernels need the CUDA Toolkit";
  }

  /// One block of data/one-unit.cu for each SM.
  study::Point kernel(const std::string& name, int warps,
                      const Words& settings = {"sm.count=1"}) const {
    const std::string file = folder_.path() / (name + ".yaml");
    write_file(
        file,
        fmt::format(
            "{{source: '{}', kernel: {}, params: {{PASSES: 1}}, grid: [SM_COUNT], block: [{}], "
            "buffers: {{data: {{type: u32, shape: [SM_COUNT * PASSES * 4096]}}}}, args: [data, "
            "PASSES]}}",
            study_data("one-unit.cu"), name, 32 * warps));
    return {.input = file, .settings = kShrunk + settings};
  }

  /// With one warp for each scheduler, nothing hides the compiler's stall counts.
  void expect_form(const std::string& name, const ClosedForm& form,
                   const std::vector<Words>& changes) const {
    expect_closed_form(kernel(name, 4), "PASSES", 3, form, changes);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(OneUnit, TensorCoresFollowTheirShapeAndTheirOperands) {
  expect_form("mma_rate", mma_interval,
              {{"tensor.units=2x", "tensor.operand_bytes_per_cycle=2x"},
               {"tensor.operand_bytes_per_cycle=2x"},
               {"tensor.k=0.5x"},
               {"tensor.units=2", "tensor.m=4", "tensor.n=4", "tensor.k=4"}});
  expect_form("mma_latency",
              [](auto& gpu) { return gpu.datapath.tensor.pipeline_depth + mma_interval(gpu); },
              {{"tensor.pipeline_depth=4"}, {"tensor.pipeline_depth=3x"}});
}

TEST_F(OneUnit, PipesFollowTheirIntervalsAndLatencies) {
  expect_form("imad_rate", pipe_figure(Pipe::imad, &PipeConfig::interval),
              {{"pipes.imad.interval=1"}, {"pipes.imad.interval=5"}});
  expect_form("fadd_rate", pipe_figure(Pipe::fp32, &PipeConfig::interval),
              {{"pipes.fp32.interval=2"}});
  expect_form("mufu_rate", pipe_figure(Pipe::sfu, &PipeConfig::interval),
              {{"pipes.sfu.interval=0.5x"}, {"pipes.sfu.interval=2x"}});
  expect_form("dadd_rate", pipe_figure(Pipe::fp64, &PipeConfig::interval),
              {{"pipes.fp64.interval=4x"}});
  expect_form("imad_latency", pipe_figure(Pipe::imad, &PipeConfig::latency),
              {{"pipes.imad.latency=2"}, {"pipes.imad.latency=20"}});
  expect_form("fadd_latency", pipe_figure(Pipe::fp32, &PipeConfig::latency),
              {{"pipes.fp32.latency=2"}, {"pipes.fp32.latency=7"}});
}

TEST_F(OneUnit, SharedMemoryFollowsItsBanks) {
  expect_closed_form(kernel("shared_rate", 8), "PASSES", 2,
                     [](auto& gpu) { return 1.0 / gpu.shared.banks; },
                     {{"shared.banks=64"}, {"shared.banks=16"}});
}

TEST_F(OneUnit, AStreamFollowsItsNarrowestLink) {
  expect_closed_form(
      kernel("stream", 32, {}), "PASSES", 16, [](auto& gpu) { return 1 / peak_dram_gb_per_s(gpu); },
      {{"dram.bus_width=2x", "dram.channels=2x"}, {"dram.bus_width=0.5x"}, {"clocks.dram=0.5x"}});
  study::Point cached = kernel("stream", 32, {"l2.size=16MiB", "l2.slice_bytes_per_cycle=16"});
  cached.warm = true;
  expect_closed_form(cached, "PASSES", 16,
                     [](auto& gpu) { return 1 / gpu.l2.slice_bytes_per_cycle / gpu.clocks.l2_mhz; },
                     {{"l2.slice_bytes_per_cycle=2x"}, {"clocks.l2=0.5x"}});
}

TEST(WhatIf, WgmmaFollowsTheTensorCoresUntilTheBanksLimitIt) {
  // An m64n256k16 gives each sub-core 16 rows, and reads 64 + 256 rows of 32 bytes.
  const ClosedForm form = [](const GpuConfig& gpu) {
    return std::max(tensor_cycles(gpu, 16 * 256 * 16), (64 + 256) * 32.0 / (4 * gpu.shared.banks));
  };
  expect_closed_form(
      {.input = "persistent", .settings = {"sm.count=2"}, .shape = "256x256x64", .warm = true}, "K",
      1024, form,
      {{"tensor.k=0.5x"},
       {"tensor.units=2x"},
       {"tensor.units=2x", "shared.banks=64"},
       {"shared.banks=8"}});
}

TEST(WhatIf, AUnitThatIsNotUsedChangesNothing) {
  const Words hopper = {"tma.latency=9x", "tma.lines_per_cycle=0.1x", "wgmma.latency=9x",
                        "wgmma.queue=1", "cluster.latency=9x"};
  const Words doubles = {"pipes.fp64.interval=9x", "pipes.fp64.latency=1"};
  const Words tensor = {"tensor.units=4x", "tensor.k=1", "tensor.operand_bytes_per_cycle=4",
                        "tensor.pipeline_depth=1"};
  for (const auto& [kernel, unused] :
       {std::pair{"register-tiled", hopper + doubles + tensor},
        {"mma-pipelined", hopper + doubles + Words{"pipes.sfu.interval=1", "pipes.sfu.latency=99"}},
        {"wgmma", doubles + Words{"tensor.operand_bytes_per_cycle=4", "cluster.latency=9x"}}}) {
    study::Point point{.input = kernel, .settings = kShrunk, .shape = "128x256x64", .isa = "sass"};
    const study::Figures before = figures_of(point);
    point.settings = kShrunk + unused;
    const study::Figures after = figures_of(point);
    EXPECT_EQ(after.number("cycles"), before.number("cycles")) << kernel;
    EXPECT_EQ(after.section("warp_stalls"), before.section("warp_stalls")) << kernel;
  }
}

TEST(WhatIf, AwkwardHardwareComputesTheProductOrIsRefusedWithItsRule) {
  const Words one_entry = {"lsu.sub_core_queue=1",   "lsu.sm_queue=1",      "l1.max_miss_sectors=1",
                           "l1.max_store_sectors=1", "crossbar.sm_queue=1", "dram.queue=1",
                           "wgmma.queue=1"};
  const std::vector<Words> runs = {{"sm.count=7"},
                                   {"l2.slices=3", "l2.partitions=1"},
                                   {"l2.slices=3", "l2.partitions=3"},
                                   {"dram.channels=80", "dram.bus_width=5120"},
                                   one_entry,
                                   {"clocks.sm=2000", "clocks.l2=1000"},
                                   {"clocks.sm=1000", "clocks.l2=2000", "clocks.dram=500"},
                                   {"dram.latency=100000"},
                                   {"shared.banks=7", "sm.sub_cores=3", "sm.max_warps=48"}};
  for (const Words& settings : runs) {
    for (const char* kernel : {"mma-pipelined", "persistent"}) {
      const study::Figures figures = figures_of(
          {.input = kernel, .settings = kShrunk + settings, .shape = "256x256x64", .check = true});
      EXPECT_EQ(figures.text("check.passed"), "true");
      EXPECT_LE(figures.number("throughput.share_of_peak"), 1);
    }
  }
  for (const auto& [setting, rule] :
       {std::pair{"l2.slices=3", "must be a multiple of l2.partitions (2)"},
        {"tensor.units=0", "tensor.units"},
        {"clocks.l2=10", "within 64 times"}}) {
    const study::Result result =
        study::perform({{.input = "wmma", .settings = {setting}, .shape = "16x16x16"}});
    EXPECT_EQ(result.status, study::Status::refused);
    EXPECT_THAT(result.reason, testing::HasSubstr(rule));
  }
}

TEST(WhatIf, EachExampleHasThePeakThatItsNamePromises) {
  const auto tensor = [](const char* name) { return peak_tensor_tflops(load_gpu(name)); };
  EXPECT_DOUBLE_EQ(tensor("what-if/double-tensor"), 2 * tensor("h100"));
  EXPECT_DOUBLE_EQ(tensor("what-if/h100-4x4x4"), tensor("h100") / 4);
  EXPECT_DOUBLE_EQ(tensor("what-if/v100-8x4x8"), 2 * tensor("v100"));
  EXPECT_DOUBLE_EQ(peak_dram_gb_per_s(load_gpu("what-if/h100-with-h200-memory")),
                   peak_dram_gb_per_s(load_gpu("h200")));
  EXPECT_EQ(load_gpu("what-if/half-l2").l2.bytes, 25 << 20);
  EXPECT_EQ(load_gpu("what-if/64-banks").shared.banks, 64);
  EXPECT_GT(cycles_of({.input = "wgmma", .gpu = "what-if/two-dies", .shape = "256x256x256"}),
            1.02 * cycles_of({.input = "wgmma", .shape = "256x256x256"}));
}

}  // namespace
}  // namespace hgemmsim
