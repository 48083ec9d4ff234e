#pragma once

#include "sim/driver/prepared_launch.hpp"
#include "sim/driver/progress_predictor.hpp"

namespace hgemmsim {

/// Predicts a launch's length by executing a few of its blocks. Throws their KernelFault.
Expectation look_ahead(const PreparedLaunch& launch);

}  // namespace hgemmsim
