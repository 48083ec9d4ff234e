#include "sim/timing/sm/coalescer.hpp"

#include <algorithm>

namespace hgemmsim::timing {

int coalesce(const LaneAddresses& addresses, LaneMask lanes, std::vector<LineAccess>& lines) {
  std::array<std::uint64_t, kWarpSize> found;
  std::array<SectorMask, kWarpSize> sectors{};
  int count = 0;
  int current = 0;
  std::uint64_t highest = 0;
  std::uint64_t previous_sector = ~std::uint64_t{0};
  for_each_bit(lanes, [&](int lane) {
    const std::uint64_t sector = addresses[lane] / kSectorBytes;
    if (sector == previous_sector) return;
    previous_sector = sector;
    const std::uint64_t line = sector / kSectorsPerLine;
    if (count == 0 || found[current] != line) {
      // Addresses mostly rise with the lane, and then there is nothing to search.
      current = line > highest
                    ? count
                    : std::find(found.begin(), found.begin() + count, line) - found.begin();
      if (current == count) found[count++] = line;
      highest = std::max(highest, line);
    }
    sectors[current] |= 1 << sector % kSectorsPerLine;
  });
  int total = 0;
  for (int i = 0; i < count; ++i) {
    lines.push_back({found[i], sectors[i]});
    total += sector_count(sectors[i]);
  }
  return total;
}

}  // namespace hgemmsim::timing
