#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/config/gpu_config.hpp"

namespace hgemmsim {

struct BrokenRule {
  std::vector<std::string> keys;  ///< The keys that the rule relates.
  std::string message;
};

/// The first rule between keys that this GPU breaks.
std::optional<BrokenRule> find_broken_rule(const GpuConfig& gpu);

}  // namespace hgemmsim
