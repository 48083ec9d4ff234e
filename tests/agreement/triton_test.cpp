// The PTX that Triton made of validate/triton/matmul.py.
#include <gtest/gtest.h>

#include "sim/base/data_folder.hpp"
#include "sim/config/load_config.hpp"
#include "sim/run/run.hpp"
#include "tests/agreement/recorded_hashes.hpp"

namespace hgemmsim {
namespace {

TEST(Triton, MatrixProductsGiveTheBitsOfARealGpu) {
  const std::filesystem::path folder = data_folder() / "validate/triton";
  const GpuConfig gpu = load_gpu("h100");
  const auto recorded = recorded_hashes(folder / "hashes.txt");
  ASSERT_EQ(recorded.size(), 4);
  for (const auto& [name, hash] : recorded) {
    const Workload workload = load_workload(folder / (name + ".yaml"), {}, gpu.sm.count);
    const RunResult result = run_workload(workload, gpu, {.isa = Isa::ptx});
    EXPECT_EQ(short_hash(result.buffers[workload.buffer_index("C")]), hash) << name;
  }
}

}  // namespace
}  // namespace hgemmsim
