#pragma once

#include <string>

#include "sim/config/keys.hpp"
#include "sim/report/report.hpp"

namespace hgemmsim::analysis {

/// The resource whose doubling should shorten a launch most.
struct Bottleneck {
  ResourceGroup resource = ResourceGroup::fixed;
  std::string reason;
  double gain = 0;  ///< The share of the time that doubling it is estimated to save.
};

/// Estimates it from one run. More SMs or sub-cores are no candidates, since they multiply every
/// unit in them.
Bottleneck find_bottleneck(const Report& report);

}  // namespace hgemmsim::analysis
