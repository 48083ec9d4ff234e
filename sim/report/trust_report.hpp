#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/config/gpu_config.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {

inline nlohmann::ordered_json trust_json(const Trust& trust) {
  return {{"level", trust.level_name()}, {"evidence", trust.evidence}};
}

/// The line that ends a report on several runs.
inline std::string trust_note(const std::string& gpu, const Trust& trust) {
  constexpr std::size_t kReportWidth = 100;
  return hanging_row("The", fmt::format("{} is {}.", gpu, trust.text()), 4, kReportWidth);
}

}  // namespace hgemmsim
