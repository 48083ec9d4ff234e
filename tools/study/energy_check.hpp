#pragma once

#include <string>
#include <vector>

#include "sim/driver/session.hpp"
#include "sim/report/energy.hpp"
#include "validate/measurements.hpp"

// Compares the energy model with the measured power of a real board.
namespace hgemmsim::study {

struct PowerCase {
  std::string label, kernel;
  PowerReading measured;
  double simulated_us = 0;        ///< Time of one of several back-to-back launches.
  std::vector<EnergyTerm> terms;  ///< The simulated launch's energy terms.

  double estimated_uj(const EnergyConfig& coefficients) const;
  /// The model's relative error against the measured energy of a launch: 0.1 is 10% too high.
  double error(const EnergyConfig& coefficients) const;
};

/// Simulates, with warm caches, each case whose power was read. Throws InputError if there is none.
std::vector<PowerCase> simulate_power_cases(const Measurements& measurements, const GpuConfig& gpu,
                                            const TimingOptions& options);

/// Fits non-negative coefficients by least squares of the relative error. The fit uses measured
/// times, so that the coefficients do not compensate for timing errors.
EnergyConfig fit_energy(const std::vector<PowerCase>& cases, double idle_watts);

/// For each case, its error under a fit to the other kernels' cases.
std::vector<double> held_out_errors(const std::vector<PowerCase>& cases, double idle_watts);

}  // namespace hgemmsim::study
