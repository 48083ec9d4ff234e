#include "sim/workload/stored_listing.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// Runs hgemmsim over the driver and the profiler in mock/.
class MockGpu : public Cli {
 protected:
  void SetUp() override {
    if (!installed_toolkit()) GTEST_SKIP() << "a GPU takes cubins, which need the CUDA Toolkit";
  }

  Outcome on_gpu(const std::string& behaviour, const Words& arguments) const {
    const std::string driver = MOCK_DRIVER;
    return start(Words{"MOCK_GPU=" + behaviour, "HGEMMSIM_LIBCUDA=" + driver,
                       "HGEMMSIM_LIBCUBLAS=" + driver, "HGEMMSIM_LIBNVML=" + driver,
                       "HGEMMSIM_NCU=" + source("tests/validate/mock/ncu"), "hgemmsim"} +
                 arguments);
  }
  json json_on_gpu(const std::string& behaviour, const Words& arguments) const {
    const Outcome outcome = on_gpu(behaviour, arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return json::parse(outcome.output);
  }

  const Words ragged = {"coalesced", "--mnk",   "17x33x65", "--param",
                        "alpha=2",   "--param", "beta=0.5"};
};

TEST_F(MockGpu, MeasureStoresEachCaseInBothCacheStates) {
  const json file = json_on_gpu("", Words{"measure", "-o", "-", "--mnk", "8x100x8"} + ragged);
  EXPECT_EQ(file["version"], 1);
  EXPECT_EQ(file["device"]["sm_count"], 132);
  EXPECT_THAT(file["method"].get<std::string>(), HasSubstr("Nsight Compute"));
  const json& wide = file["cases"][0];
  EXPECT_EQ(wide["params"], json({"M=8", "N=100", "K=8", "alpha=2.0", "beta=0.5"}));
  EXPECT_EQ(wide["back_to_back_us"]["median"], 5);
  EXPECT_EQ(wide["cublas_us"], 2);
  EXPECT_EQ(wide["repeatable"], true);
  EXPECT_EQ(wide["output_hashes"].size(), 1U);
  EXPECT_EQ(wide["cold"]["cycles"]["median"], 14000);
  EXPECT_EQ(wide["warm"]["warp_stalls"]["barrier"], 4000);
  EXPECT_EQ(file["cases"][1]["warm"]["counters"]["warp_instructions"], 2000);
  EXPECT_EQ(wide["warm"]["counters"]["dram_read_bytes"], 4000);
  EXPECT_FALSE(wide["warm"]["warp_stalls"].contains("gmma")) << "the mock card lacks that metric";
}

TEST_F(MockGpu, MeasureReadsPowerFromTheEnergyCounter) {
  const Words command = Words{"measure", "-o", "-", "--timer", "events", "--power", "0.3"} + ragged;
  const json file = json_on_gpu("", command);
  EXPECT_NEAR(file["idle_watts"], 100, 25);
  EXPECT_NEAR(file["cases"][0]["power"]["watts"], 400, 100);
  EXPECT_EQ(file["cases"][0]["power"]["sm_clock_mhz"], 1755);
  EXPECT_THAT(on_gpu("no-energy-counter", command).errors, HasSubstr("power cannot be read"));
}

TEST_F(MockGpu, MeasureDumpsWhatOneLaunchLeaves) {
  ASSERT_EQ(
      on_gpu("", Words{"measure", "--timer", "events", "--dump", "C=gpu.npy"} + ragged).status, 0);
  output_of(Words{"run", "--dump", "C=simulated.npy"} + ragged);
  EXPECT_EQ(read_file(path("gpu.npy")), read_file(path("simulated.npy")));
}

TEST_F(MockGpu, TheDriverGetsTensorMapsAndTheCluster) {
  write_file(path("coalesced.cu"), read_file(source("kernels/coalesced.cu")));
  write_file(path("w.yaml"), R"(source: coalesced.cu
grid: [4, 3]
cluster: [2, 3]
block: 32
buffers: {A: {type: f16, shape: 4096}}
tensor_maps:
  m: {buffer: A, offset: 8, shape: [3, 5, 40], strides: [512, 48, 1], box: [1, 4, 32],
      element_strides: [1, 2, 1], swizzle: 64, fill: nan}
args: [A, A, A, 1, 1, 1, 1.0, 0.0]
)");
  const std::string driver = MOCK_DRIVER;
  start({"MOCK_HOPPER_LOG=log", "HGEMMSIM_LIBCUDA=" + driver, "hgemmsim", "measure", "w.yaml",
         "--launch-only", "--repeats", "1"});
  EXPECT_EQ(read_file(path("log")),
            "map type 6 offset 16 extents 40,5,3 strides 96,1024 box 32,4,1 steps 1,2,1 swizzle 2 "
            "fill 1\nattribute 4 is 2,3,1\n");
}

TEST_F(MockGpu, ValidateComparesCyclesAndBits) {
  const json result = json_on_gpu("", Words{"validate", "--json", "-"} + ragged);
  EXPECT_EQ(result["measured_on"], "live");
  EXPECT_EQ(result["cases"][0]["measured"], 12000);
  EXPECT_EQ(result["cases"][0]["simulated"], report_of(ragged)["cycles"]);
  EXPECT_EQ(result["cases"][0]["bits"], "same");
}

TEST_F(MockGpu, WithoutCountersTimesAreComparedAndItSaysSo) {
  const Outcome outcome = on_gpu("no-counters", Words{"validate", "--json", "out.json"} + ragged);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("ERR_NVGPUCTRPERM"));
  EXPECT_THAT(outcome.output, HasSubstr("times are compared"));
  EXPECT_EQ(json::parse(read_file(path("out.json")))["cases"][0]["simulated"],
            report_of(ragged + Words{"--warm"})["back_to_back_us"]);
  EXPECT_EQ(on_gpu("no-counters", Words{"measure", "--timer", "profiler"} + ragged).status, 2);
}

TEST_F(MockGpu, DifferentBitsAreLocatedLiveOrFromKeptOutputs) {
  on_gpu("other-bits", Words{"measure", "-o", "m.json", "--keep-outputs"} + ragged);
  for (const Outcome& outcome : {on_gpu("other-bits", Words{"validate"} + ragged),
                                 hgemmsim({"validate", "--measurements", "m.json"})}) {
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.output,
                HasSubstr("1 of 561 elements of C differ, by up to 3 ULPs; the first, [1, 2]"));
  }
}

TEST_F(MockGpu, BitsThatTheGpuDoesNotRepeatAreNotCompared) {
  EXPECT_EQ(
      json_on_gpu("unrepeatable", Words{"validate", "--json", "-"} + ragged)["cases"][0]["bits"],
      "unrepeatable");
}

TEST_F(MockGpu, AHazardFailsValidationThoughTheBitsAreTheSame) {
  const std::string zero = "float sum = 0;";
  std::string kernel = read_file(source("kernels/coalesced.cu"));
  write_file(path("coalesced.cu"),
             kernel.replace(kernel.find(zero), zero.size(),
                            "__shared__ volatile float start; float sum = start;"));
  // Without its last line, the workload has no product to check.
  const std::string workload = read_file(source("kernels/coalesced.yaml"));
  write_file(path("coalesced.yaml"), workload.substr(0, workload.find("gemm:")));

  const Outcome outcome = on_gpu("", {"validate", "./coalesced.yaml", "--mnk", "8"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, HasSubstr("1 of 1 cases"));
  EXPECT_THAT(outcome.output, HasSubstr("coalesced.cu:16: shared memory is read before it is"));
  EXPECT_THAT(outcome.errors, HasSubstr("has a hazard"));
}

TEST_F(MockGpu, AFaultLeavesNoFile) {
  const Outcome outcome = on_gpu("fault", Words{"measure", "-o", "m.json"} + ragged);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              HasSubstr("coalesced 17x33x65 alpha=2.0 beta=0.5: the kernel faulted"));
  EXPECT_FALSE(std::filesystem::exists(path("m.json")));
}

TEST_F(MockGpu, ADriverWithoutADeviceIsNoGpu) {
  EXPECT_THAT(on_gpu("absent", {"measure"}).errors, HasSubstr("there is no NVIDIA GPU here"));
}

TEST_F(MockGpu, ADeviceWithoutAConfigIsRefusedUntilOneDescribesIt) {
  EXPECT_THAT(on_gpu("fewer-sms", Words{"validate"} + ragged).errors,
              HasSubstr("no built-in GPU describes"));
  EXPECT_EQ(
      on_gpu("fewer-sms", Words{"validate", "--gpu", "h100", "--set", "sm.count=114"} + ragged)
          .status,
      0);
}

TEST_F(MockGpu, AWorkloadFileIsFoundFromItsMeasurementsUntilItChanges) {
  std::filesystem::create_directories(path("my results"));
  for (const std::string name : {"coalesced.cu", "coalesced.yaml"})
    write_file(path(name), read_file(source("kernels/" + name)));
  on_gpu("", {"measure", "coalesced.yaml", "--mnk", "8", "-o", "my results/m.json"});
  const Words validate = {"validate", "--measurements", "my results/m.json"};
  EXPECT_THAT(on_gpu("", validate + Words{"./coalesced.yaml"}).output, HasSubstr("1 of 1 cases"));

  const auto edit = [&](const std::string& name, const std::string& from, const std::string& to) {
    std::string text = read_file(path(name));
    write_file(path(name), text.replace(text.find(from), from.size(), to));
  };
  edit("coalesced.yaml", "seed: 1", "seed: 9");
  EXPECT_THAT(on_gpu("", validate).errors,
              HasSubstr("coalesced 8x8x8: its grid, arguments or inputs"));
  edit("coalesced.cu", "sum = 0", "sum = 1");
  EXPECT_THAT(on_gpu("", validate).errors, HasSubstr("coalesced 8x8x8: its code has the hash"));
}

}  // namespace
}  // namespace hgemmsim
