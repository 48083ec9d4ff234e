#pragma once

#include <string>
#include <vector>

#include "sim/trace/hazard.hpp"

namespace hgemmsim {

/// What a launch has done besides changing memory. It is complete once the executor is destroyed.
struct LaunchEffects {
  std::string printed;  ///< By printf, in an order that does not depend on the host's threads.
  std::vector<bool> touched;    ///< For each of the caller's regions, whether it was accessed.
  std::vector<Hazard> hazards;  ///< Found by Values::checked.
};

}  // namespace hgemmsim
