#pragma once

#include <string>
#include <vector>

#include "sim/config/gpu_config.hpp"

namespace hgemmsim::study {

/// Something that a GPU could have more of.
struct Resource {
  std::string name;
  /// The KEY=VALUE changes that give more of it. Empty if its keys are at their limits already, or
  /// belong to a feature that the GPU lacks.
  std::vector<std::string> settings;
};

/// Every ResourceGroup, made `factor` times as large or as fast.
std::vector<Resource> named_resources(GpuConfig gpu, double factor);

/// Every numeric key as a resource of its own, scaled by `factor`.
std::vector<Resource> single_keys(GpuConfig gpu, double factor);

}  // namespace hgemmsim::study
