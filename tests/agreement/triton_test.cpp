// The kernels of validate/triton, from Triton's own cubins and PTX, against what an H100 did.
#include <gtest/gtest.h>

#include "sim/base/platform/data_folder.hpp"
#include "sim/driver/session.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "tests/agreement/recorded_hashes.hpp"
#include "validate/comparison.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {
namespace {

class Triton : public testing::Test {
 protected:
  /// The hashes and the sectors are those of launches on the GPU.
  void expect_bits_and_sectors(const Workload& workload, const Measurement& measured,
                               Isa isa) const {
    SCOPED_TRACE(workload.name);
    const RunResult result = Session(gpu).run({workload, {.isa = isa}});
    const std::size_t output = workload.buffer_index(workload.name == "attention" ? "O" : "C");
    EXPECT_EQ(short_hash(result.buffers[output]), hashes.at(workload.name));
    EXPECT_FALSE(result.report.has_hazards()) << hazards_text(result.report, false);
    const auto& counters = measured.profiles.at(CacheState::cold).counters;
    const Counters& simulated = result.report.statistics.counters;
    EXPECT_EQ(simulated.global_load_sectors, counters.at("global_load_sectors"));
    EXPECT_EQ(simulated.global_store_sectors, counters.at("global_store_sectors"));
  }

  const std::filesystem::path folder = data_folder() / "validate/triton";
  const std::map<std::string, std::string> hashes = recorded_hashes(folder / "hashes.txt");
  const Measurements measurements = read_measurements(folder / "h100.json");
  const GpuConfig gpu = config_for(measurements.device, "", {});
  /// Loading them proves that each cubin and launch is the one that was measured.
  const std::vector<Workload> workloads = load_measured_workloads(measurements);
};

TEST_F(Triton, CubinsGiveTheBitsAndSectorsOfARealGpu) {
  if (!tool_version("nvdisasm")) GTEST_SKIP() << "there is no nvdisasm";
  ASSERT_EQ(workloads.size(), 11);
  for (std::size_t i = 0; i < workloads.size(); ++i)
    expect_bits_and_sectors(workloads[i], measurements.cases[i], Isa::sass);
}

TEST_F(Triton, PtxGivesTheBitsAndSectorsOfARealGpu) {
  ASSERT_EQ(workloads.size(), 11);
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    Workload workload = workloads[i];
    workload.source.replace_extension(".ptx");
    workload.source_kind = SourceKind::ptx;
    expect_bits_and_sectors(workload, measurements.cases[i], Isa::ptx);
  }
}

TEST_F(Triton, ValidationFindsTheSameBitsAndNearlyTheSameCycles) {
  if (!tool_version("nvdisasm")) GTEST_SKIP() << "there is no nvdisasm";
  const Comparison comparison = compare(measurements, gpu, {}, {}, [](const std::string&) {});
  for (const CaseComparison& one : comparison.cases) {
    EXPECT_EQ(one.bits, Bits::same) << one.label;
    EXPECT_LT(std::abs(one.error_percent()), 12) << one.label;
  }
}

}  // namespace
}  // namespace hgemmsim
