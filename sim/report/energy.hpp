#pragma once

#include <optional>
#include <vector>

#include "sim/report/summary.hpp"

// Energy as a sum of event counts, each times a key of `energy`. docs/energy.md gives its error.
namespace hgemmsim {

/// One term of the energy model: an event count and its coefficient.
struct EnergyTerm {
  std::string_view name;  ///< The coefficient's config key, without "energy.".
  double EnergyConfig::*coefficient;
  double weight;  ///< Microjoules for each unit of the coefficient.
};

/// The energy terms of a launch that runs alone on the GPU for `time_us`.
std::vector<EnergyTerm> energy_terms(const Report& report, double time_us);

struct Energy {
  double total_uj = 0, average_watts = 0;
  double idle_watts = 0;
  double leakage_watts = 0;  ///< A part of `idle_watts`.
  std::vector<NamedFigure> parts_uj;
};

/// The energy of one launch among back-to-back launches. None if the GPU has no coefficients.
std::optional<Energy> estimate_energy(const Report& report);

}  // namespace hgemmsim
