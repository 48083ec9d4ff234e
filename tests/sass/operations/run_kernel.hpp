#pragma once

#include <gtest/gtest.h>

#include <span>
#include <string>

#include "sim/base/platform/sha256.hpp"
#include "sim/functional/executor.hpp"
#include "tests/sass/operations/inputs.hpp"

namespace hgemmsim::operations {

/// The launch of a kernel that takes inputs() and a buffer of zeros, and the memory that it uses.
struct KernelLaunch {
  static constexpr std::array<std::uint64_t, 2> kAddresses = {0x1'0000'0000, 0x2'0000'0000};

  KernelLaunch() = default;
  KernelLaunch(const KernelLaunch&) = delete;
  KernelLaunch& operator=(const KernelLaunch&) = delete;

  std::vector<std::uint32_t> in = inputs();
  std::vector<std::uint32_t> out = std::vector<std::uint32_t>(std::size_t{kThreads} * kMaxResults);
  std::span<const std::byte> arguments = std::as_bytes(std::span(kAddresses));
  Launch launch{{kBlocks}, {kBlockThreads}, 0, {arguments.begin(), arguments.end()}};
  std::vector<MemoryRegion> regions = {
      {"in", kAddresses[0], 4 * in.size(), reinterpret_cast<std::byte*>(in.data())},
      {"out", kAddresses[1], 4 * out.size(), reinterpret_cast<std::byte*>(out.data())}};
};

/// The SHA-256 of the results of a KernelLaunch. The hazard checks must find nothing in it.
inline std::string hash_of_results(const Program& program, const GpuConfig& gpu) {
  const KernelLaunch run;
  LaunchEffects effects;
  run_untimed(*make_executor(program, run.launch, run.regions, gpu, Values::checked, &effects), 2);
  for (const Hazard& hazard : effects.hazards) {
    ADD_FAILURE() << program.name << ": " << hazard_name(hazard.kind) << " at "
                  << program.instructions[hazard.access.pc].original;
  }
  return sha256({reinterpret_cast<const char*>(run.out.data()), 4 * run.out.size()});
}

}  // namespace hgemmsim::operations
