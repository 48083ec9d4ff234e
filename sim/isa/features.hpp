#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/isa/instruction.hpp"

namespace hgemmsim {

/// An optional family of instructions. The key isa.features lists those that a GPU has.
enum class Feature : std::uint8_t {
  mma_m8n8k4,
  mma_m16n8k8,
  mma_m16n8k16,
  ldmatrix,
  cp_async,
  stmatrix,
  mbarrier,
  tma,
  wgmma,
  clusters,
  mma_fp8,
  tcgen05,
  cluster_launch_control
};

constexpr auto kFeatureNames = std::to_array<std::string_view>(
    {"mma_m8n8k4", "mma_m16n8k8", "mma_m16n8k16", "ldmatrix", "cp_async", "stmatrix", "mbarrier",
     "tma", "wgmma", "clusters", "mma_fp8", "tcgen05", "cluster_launch_control"});
static_assert(kFeatureNames.size() ==
              static_cast<std::size_t>(Feature::cluster_launch_control) + 1);

constexpr std::string_view feature_name(Feature feature) {
  return kFeatureNames[static_cast<int>(feature)];
}

/// The feature that a GPU needs to run the instruction, if any.
std::optional<Feature> feature_of(const Instruction& instruction);

}  // namespace hgemmsim
