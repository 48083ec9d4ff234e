#include <gmock/gmock.h>

#include "sim/config/load_config.hpp"
#include "sim/driver/session.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim {
namespace {

/// Checks the product on both readers, and that they give the same bits.
void expect_right_product(const Workload& workload, const GpuConfig& gpu) {
  SCOPED_TRACE(workload.name + " " + workload.params_text());
  if (gpu.datapath.tensor.units == 0 &&
      load_kernel_text(workload, gpu, Isa::ptx).text.find("wmma.") != std::string::npos) {
    EXPECT_THROW(Session(gpu).run({workload}), InputError);
    return;
  }
  const RunResult from_ptx = Session(gpu).run({workload, {.isa = Isa::ptx}});
  EXPECT_TRUE(from_ptx.report.check->passed) << from_ptx.report.check->summary();
  if (!gpu.isa.takes_sass()) return;
  const RunResult from_sass = Session(gpu).run({workload, {.isa = Isa::sass}});
  const std::size_t output = workload.gemm->d.buffer;
  EXPECT_EQ(from_sass.buffers[output].hash(), from_ptx.buffers[output].hash());
}

using LadderOnGpu = testing::TestWithParam<std::string>;

TEST_P(LadderOnGpu, EveryKernelGivesTheRightProduct) {
  const GpuConfig gpu = load_gpu(GetParam());
  for (const std::string& name : built_in_kernels()) {
    const Workload workload = load_workload(name, mnk_overrides("128x128x64"), gpu.sm.count);
    if (missing_features(workload, gpu).empty()) expect_right_product(workload, gpu);
  }
}

TEST_P(LadderOnGpu, RaggedShapesAreScaledAndAdded) {
  const GpuConfig gpu = load_gpu(GetParam());
  for (const std::string name : {"naive", "coalesced", "tiled", "unrolled", "wmma-staged"}) {
    for (const char* shape : {"1x1x1", "2x4x3", "17x33x65", "130x136x40"}) {
      std::vector<std::string> params = mnk_overrides(shape);
      if (name != "tiled" && name != "unrolled")
        params.insert(params.end(), {"alpha=-1.5", "beta=0.25"});
      expect_right_product(load_workload(name, params, gpu.sm.count), gpu);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(BuiltIn, LadderOnGpu, testing::ValuesIn(built_in_gpus()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace hgemmsim
