#pragma once

#include <gtest/gtest.h>

#include <span>
#include <string>

#include "sim/base/platform/sha256.hpp"
#include "sim/functional/executor.hpp"
#include "tests/sass/operations/inputs.hpp"

namespace hgemmsim::operations {

/// The SHA-256 of the results of a kernel that takes inputs() and a buffer of zeros. The hazard
/// checks must find nothing in it.
inline std::string hash_of_results(const Program& program, const GpuConfig& gpu) {
  std::vector<std::uint32_t> in = inputs();
  std::vector<std::uint32_t> out(std::size_t{kThreads} * kMaxResults);
  const std::array<std::uint64_t, 2> addresses = {0x1'0000'0000, 0x2'0000'0000};
  const auto arguments = std::as_bytes(std::span(addresses));
  const Launch launch{{kBlocks}, {kBlockThreads}, 0, {arguments.begin(), arguments.end()}};
  const std::vector<MemoryRegion> regions = {
      {"in", addresses[0], 4 * in.size(), reinterpret_cast<std::byte*>(in.data())},
      {"out", addresses[1], 4 * out.size(), reinterpret_cast<std::byte*>(out.data())}};
  LaunchEffects effects;
  run_untimed(*make_executor(program, launch, regions, gpu, Values::checked, &effects), 2);
  for (const Hazard& hazard : effects.hazards) {
    ADD_FAILURE() << program.name << ": " << hazard_name(hazard.kind) << " at "
                  << program.instructions[hazard.access.pc].original;
  }
  return sha256({reinterpret_cast<const char*>(out.data()), 4 * out.size()});
}

}  // namespace hgemmsim::operations
