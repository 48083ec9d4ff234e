// Every case of cases.yaml must give the bits that a real GPU gave, through both readers.
#include <gmock/gmock.h>

#include "sim/base/platform/data_folder.hpp"
#include "sim/driver/session.hpp"
#include "sim/workload/stored_listing.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {
namespace {

std::filesystem::path hopper_file(const char* name) {
  return data_folder() / "tests" / "hopper" / name;
}

const Measurements& recorded() {
  static const Measurements measurements = read_measurements(hopper_file("recorded.json"));
  return measurements;
}

class HopperCase : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
    if (!workload_.built_in && !installed_toolkit())
      GTEST_SKIP() << "the kernel must be compiled, which needs the CUDA Toolkit";
  }

  void expect_recorded_bits(Isa isa) const {
    SCOPED_TRACE(workload_.name + " " + workload_.params_text());
    const Measurement measured = select_measurements(recorded(), {case_of(workload_)}).front();
    // The code may differ, as under another toolkit: the bits depend on the source alone.
    ASSERT_EQ(launch_hash(workload_), measured.launch_hash) << "record it again";
    ASSERT_TRUE(measured.repeatable && !measured.output_hashes.empty());
    const RunResult result = Session(gpu_).run({workload_, {.isa = isa}});
    // nvcc keeps the widest accumulator in local memory, and its PTX stores it there before the
    // wait. That breaks the rules of PTX; ptxas makes the machine code safe.
    const bool may_read_early = isa == Isa::ptx && workload_.name == "wgmma-widths";
    for (const Hazard& hazard : result.report.hazards.value()) {
      EXPECT_TRUE(may_read_early && hazard.kind == Hazard::Kind::unawaited_product)
          << hazards_text(result.report, false);
    }
    for (const auto& [buffer, hash] : measured.output_hashes)
      EXPECT_EQ(result.buffers[workload_.buffer_index(buffer)].hash(), hash) << buffer;
  }

 private:
  GpuConfig gpu_ = config_for(recorded().device, "", {});
  Workload workload_ = load_workload(GetParam().workload, GetParam().overrides, gpu_.sm.count);
};

TEST_P(HopperCase, SassGivesTheBitsOfTheGpu) { expect_recorded_bits(Isa::sass); }
TEST_P(HopperCase, PtxGivesTheBitsOfTheGpu) { expect_recorded_bits(Isa::ptx); }

std::string hopper_case_name(const testing::TestParamInfo<Case>& test) {
  std::string name = std::filesystem::path(test.param.workload).stem();
  std::ranges::replace(name, '-', '_');
  return name + "_" + std::to_string(test.index);
}

INSTANTIATE_TEST_SUITE_P(Recorded, HopperCase,
                         testing::ValuesIn(read_case_list(hopper_file("cases.yaml"))),
                         hopper_case_name);

}  // namespace
}  // namespace hgemmsim
