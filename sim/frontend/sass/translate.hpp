#pragma once

#include "sim/config/gpu_config.hpp"
#include "sim/frontend/sass/translation.hpp"

namespace hgemmsim::sass {

struct RuleFamily {
  std::string_view title;
  std::span<const Rule> rules;
};

/// Every rule that translate() knows.
std::vector<RuleFamily> rule_families();

/// Throws Refusal if the instruction is not supported, or if this GPU lacks it.
Instruction translate(const RawInstruction& raw, const Labels& labels, const GpuConfig& gpu);

}  // namespace hgemmsim::sass
