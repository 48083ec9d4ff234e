#pragma once

#include <string>

#include "sim/config/gpu_config.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {

/// Throws InputError if `args` gives an integer to a float parameter of this kernel, or the
/// reverse. Machine code records no types, so they come from a mangled name, or else from the
/// source's PTX.
void check_argument_types(const Workload& workload, const std::string& kernel,
                          const GpuConfig& gpu);

}  // namespace hgemmsim
