#pragma once

#include <vector>

#include "sim/config/gpu_config.hpp"

namespace hgemmsim::timing {

/// The number of spare SMs, which is at most half of a GPC.
int spare_sms(const SmConfig& sm);

/// The GPC of each SM. SMs are numbered in the order in which a grid's first blocks reach them: the
/// spare SMs, and then one for each GPC in turn while it has any left.
std::vector<int> gpc_of_each_sm(const SmConfig& sm);

/// The SMs of each GPC.
std::vector<std::vector<int>> sms_by_gpc(const SmConfig& sm);

/// The SMs of each GPC that can take a cluster of this many blocks.
std::vector<std::vector<int>> sms_for_clusters(const SmConfig& sm, std::size_t blocks);

}  // namespace hgemmsim::timing
