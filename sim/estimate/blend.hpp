#pragma once

#include <span>

#include "sim/config/gpu_config.hpp"
#include "sim/timing/statistics.hpp"

namespace hgemmsim::estimate {

/// The statistics of a launch, or of its first part, with a weight for each kind of figure.
struct Term {
  Statistics statistics;
  double time = 0;
  double work = 0;     ///< For what the SMs count, which is much the same in every block.
  double traffic = 0;  ///< For what L2 and DRAM count, which depends on the blocks that ran before.
};

/// The weighted sum, with its totals and shares made to agree with its parts. The first term is a
/// whole launch, and the most trusted.
Statistics blend(std::span<const Term> terms, const GpuConfig& gpu);

}  // namespace hgemmsim::estimate
