#pragma once

#include <string_view>
#include <vector>

#include "sim/config/gpu_config.hpp"

// What hardware costs: the area and the energy of a design, scaled from those of its reference.
// docs/energy.md has the laws, their sources and their errors.
namespace hgemmsim {

struct Area {
  struct Part {
    std::string_view name;
    double mm2 = 0;
  };
  std::vector<Part> parts;
  double total_mm2 = 0;  ///< 0 if the GPU has no `area` keys.
};
Area area_of(const GpuConfig& gpu);

/// The `energy` keys as they hold for this design.
EnergyConfig scaled_energy(const GpuConfig& gpu);

/// The part of that idle power which is leakage.
double leakage_watts(const GpuConfig& gpu);

}  // namespace hgemmsim
