#pragma once

#include "sim/driver/prepared_launch.hpp"

namespace hgemmsim {

/// Times a launch on `device`, in full or from samples, and adds the statistics to its report.
/// Every launch reaches the timing model through this function.
void time_launch(PreparedLaunch& launch, Device& device, const RunOptions& options,
                 const SourceWrapper& wrap);

}  // namespace hgemmsim
