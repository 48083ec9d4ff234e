#pragma once

#include <nlohmann/json.hpp>

#include "sim/config/gpu_config.hpp"

namespace hgemmsim {

inline nlohmann::ordered_json trust_json(const Trust& trust) {
  return {{"level", trust.level_name()}, {"evidence", trust.evidence}};
}

}  // namespace hgemmsim
