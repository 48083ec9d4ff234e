#pragma once

#include <string>
#include <vector>

#include "sim/trace/hazard.hpp"

namespace hgemmsim {

/// The outputs of a launch other than memory. They are complete once the executor is destroyed.
struct LaunchEffects {
  std::string printed;          ///< printf output, in an order independent of the host's threads.
  std::vector<bool> touched;    ///< For each of the caller's regions, whether it was accessed.
  std::vector<Hazard> hazards;  ///< Found by Values::checked.
};

}  // namespace hgemmsim
