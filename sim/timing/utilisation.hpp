#pragma once

#include "sim/timing/launch_totals.hpp"
#include "sim/timing/sm/sm.hpp"

namespace hgemmsim::timing {

/// How busy each kind of unit was in a launch.
Utilisation utilisation_of(const Kernel& kernel, const LaunchTotals& totals);

}  // namespace hgemmsim::timing
