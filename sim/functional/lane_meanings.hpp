#pragma once

#include "sim/functional/lane_math.hpp"

/// Each line of lane_ops.def as a function of one lane.
namespace hgemmsim::functional::meaning {

#define HGEMMSIM_LANE_OP(result, name, parameters, meaning) \
  inline result name parameters { return meaning; }
#include "sim/functional/lane_ops.def"
#undef HGEMMSIM_LANE_OP

}  // namespace hgemmsim::functional::meaning
