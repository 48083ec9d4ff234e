#pragma once

#include <span>

#include "sim/sampling/rates.hpp"

namespace hgemmsim::sampling {

/// A model of a launch with no instructions in it. The CTA scheduler deals out clusters in order to
/// `groups` SM groups, on which they progress at the measured rates. Returns its cycles.
double schedule_clusters(std::span<const Work> clusters, std::size_t groups, const Rates& rates);

}  // namespace hgemmsim::sampling
