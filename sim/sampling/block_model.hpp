#pragma once

#include <span>

#include "sim/sampling/rates.hpp"

namespace hgemmsim::sampling {

struct Schedule {
  double cycles = 0;
  double busy_cycles = 0;  ///< Summed over the SM groups, while they held a cluster.
};

/// A model of a launch with no instructions in it. The CTA scheduler deals out clusters in order to
/// `groups` SM groups, on which they progress at the measured rates.
Schedule schedule_clusters(std::span<const Work> clusters, std::size_t groups, const Rates& rates);

}  // namespace hgemmsim::sampling
