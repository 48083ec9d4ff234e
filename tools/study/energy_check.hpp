#pragma once

#include <string>
#include <vector>

#include "sim/driver/session.hpp"
#include "sim/report/energy.hpp"
#include "validate/measurements.hpp"

// The estimate of energy beside the power that a real board drew.
namespace hgemmsim::study {

struct PowerCase {
  std::string label, kernel;
  PowerReading measured;
  double simulated_us = 0;        ///< Back to back.
  std::vector<EnergyTerm> terms;  ///< Of the simulated launch, over that time.

  double estimated_uj(const EnergyConfig& coefficients) const;
  /// How far that is from the measured energy of a launch: 0.1 for a tenth too much.
  double error(const EnergyConfig& coefficients) const;
};

/// Simulates, with warm caches, each case whose power was read. Throws InputError if there is none.
std::vector<PowerCase> simulate_power_cases(const Measurements& measurements, const GpuConfig& gpu,
                                            const TimingOptions& options);

/// The coefficients, none negative, with the least squared relative error. The measured times are
/// used, so that they do not make up for errors of timing.
EnergyConfig fit_energy(const std::vector<PowerCase>& cases, double idle_watts);

/// For each case, its error under a fit to the other kernels' cases.
std::vector<double> held_out_errors(const std::vector<PowerCase>& cases, double idle_watts);

}  // namespace hgemmsim::study
