#pragma once

#include <optional>
#include <vector>

#include "sim/report/summary.hpp"

// Energy as a sum of event counts, each times a key of `energy`. docs/energy.md gives its error.
namespace hgemmsim {

/// One term of that sum.
struct EnergyTerm {
  std::string_view name;  ///< Its key, without "energy.".
  double EnergyConfig::*coefficient;
  double weight;  ///< Microjoules for each unit of the coefficient.
};

/// The terms for a launch that has the board to itself for `time_us`.
std::vector<EnergyTerm> energy_terms(const Report& report, double time_us);

struct Energy {
  double total_uj = 0, average_watts = 0;
  std::vector<NamedFigure> parts_uj;
};

/// For one launch in a queue of them. None if the GPU has no coefficients.
std::optional<Energy> estimate_energy(const Report& report);

}  // namespace hgemmsim
