#pragma once

#include <cstdint>
#include <vector>

#include "sim/base/lanes.hpp"
#include "sim/timing/sector_cache.hpp"

namespace hgemmsim::timing {

/// The sectors that an access touches in one line.
struct LineAccess {
  std::uint64_t line : 56;
  std::uint64_t sectors : 8;
};

/// Appends one entry for each distinct line that the lanes touch, in the order of the lanes, and
/// returns the number of sectors. An aligned access never spans two sectors.
int coalesce(const LaneAddresses& addresses, LaneMask lanes, std::vector<LineAccess>& lines);

}  // namespace hgemmsim::timing
