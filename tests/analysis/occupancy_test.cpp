#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#define HGEMMSIM_HAS_CUDA_OCCUPANCY
#endif

#include "sim/analysis/occupancy_text.hpp"
#include "sim/base/error.hpp"
#include "sim/config/load_config.hpp"
#include "sim/workload/stored_listing.hpp"
#include "tests/analysis/views_test.hpp"

namespace hgemmsim::analysis {
namespace {

#ifdef HGEMMSIM_HAS_CUDA_OCCUPANCY

/// What cudaGetDeviceProperties gives, written apart from configs/ so that those are checked too.
struct DeviceFacts {
  const char* name;
  int major, minor, threads, shared_kib, reserved;
};

int toolkit_blocks(const DeviceFacts& facts, const BlockNeeds& needs) {
  cudaOccDeviceProp device;
  device.computeMajor = facts.major;
  device.computeMinor = facts.minor;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = facts.threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = kWarpSize;
  device.numSms = 1;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerMultiprocessor = facts.shared_kib << 10;
  device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - facts.reserved;
  device.reservedSharedMemPerBlock = facts.reserved;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = needs.registers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  kernel.numBlockBarriers = needs.barriers;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state,
                                                    needs.threads, needs.shared_bytes),
            CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

int simulated_blocks(const GpuConfig& gpu, const BlockNeeds& needs) try {
  return occupancy_for(gpu, needs).blocks_per_sm;
} catch (const InputError&) {
  return 0;
}

TEST(OccupancyView, AgreesWithTheToolkitOverASweep) {
  for (const DeviceFacts& facts :
       {DeviceFacts{"v100", 7, 0, 2048, 96, 0}, DeviceFacts{"t4", 7, 5, 1024, 64, 0},
        DeviceFacts{"a100", 8, 0, 2048, 164, 1024}, DeviceFacts{"h100", 9, 0, 2048, 228, 1024},
        DeviceFacts{"h200", 9, 0, 2048, 228, 1024}}) {
    const GpuConfig gpu = load_gpu(facts.name);
    for (std::uint32_t threads = 1; threads <= 1024; threads += 31) {
      for (std::uint32_t registers = 8; registers <= 255; registers += 7) {
        for (std::uint32_t shared = 0; shared < 240'000; shared += 129 + shared / 3) {
          const BlockNeeds needs{threads, registers, shared};
          ASSERT_EQ(simulated_blocks(gpu, needs), toolkit_blocks(facts, needs))
              << facts.name << " " << threads << " " << registers << " " << shared;
        }
      }
      for (std::uint32_t barriers = 0; barriers <= kBlockBarriers; ++barriers) {
        const BlockNeeds needs{threads, 32, 0, barriers};
        ASSERT_EQ(simulated_blocks(gpu, needs), toolkit_blocks(facts, needs))
            << facts.name << " " << threads << " " << barriers;
      }
    }
  }
}

#else

TEST(OccupancyView, AgreesWithTheToolkitOverASweep) { GTEST_SKIP() << "it needs cuda_occupancy.h"; }

#endif

TEST_F(Cli, OccupancyShowsWhereEachStepLies) {
  const std::string text =
      output_of({"occupancy", "--block-threads", "256", "--registers", "72", "--shared", "49152"});
  EXPECT_THAT(text, ContainsRegex("registers +18,432 +65,536 +3  ← the limit"));
  EXPECT_THAT(text, ContainsRegex("up to 64 [^\n]* 32\n  up to 80 [^\n]* 24  ← here"));
}

TEST_F(Cli, NamedBarriersLimitTheBlocksOfAnH100InBothReaders) {
  write_file(path("k.yaml"), "source: k.ptx\ngrid: [1]\nblock: [32]\n");
  // An SM has 64 barriers. The counts are those that `ptxas -v` prints: 16, 5, 16 and 1.
  for (const auto& [code, blocks] : {std::pair{"bar.sync 15, 32;", 4},
                                     {"bar.sync 0; bar.arrive 4, 32;", 12},
                                     {"mov.u32 %r, %ctaid.x; bar.sync %r;", 4},
                                     {"mov.u32 %r, 0; bar.sync %r;", 32}}) {
    write_file(path("k.ptx"), std::string(".version 8.0\n.target sm_80\n.address_size 64\n") +
                                  ".visible .entry k() { .reg .b32 %r; " + code + " ret; }\n");
    for (const std::string isa : {"ptx", "sass"}) {
      if (isa == "sass" && !installed_toolkit()) continue;
      SCOPED_TRACE(isa + ": " + code);
      const auto occupancy = nlohmann::json::parse(
          start({"hgemmsim", "run", "k.yaml", "--isa", isa, "--json", "-"}).output)["occupancy"];
      EXPECT_EQ(occupancy["blocks_per_sm"], blocks);
      EXPECT_EQ(occupancy["limiter"], blocks < 32 ? "barriers" : "blocks");
      EXPECT_THAT(start({"hgemmsim", "occupancy", "k.yaml", "--isa", isa}).output,
                  HasSubstr("in " + std::to_string(blocks) + " blocks"));
    }
    EXPECT_EQ(report_of({"k.yaml", "--gpu", "a100"})["occupancy"]["blocks_per_sm"], 32);
  }
  EXPECT_THAT(output_of({"occupancy", "--block-threads", "32", "--barriers", "3"}),
              ContainsRegex("barriers +3 +64 +21  ← the limit"));
}

}  // namespace
}  // namespace hgemmsim::analysis
