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
int coalesce(WarpAddresses addresses, WarpMask lanes, std::vector<LineAccess>& lines,
             LineGeometry geometry = {});

/// The coalescer of one instruction, which caches its results. An address pattern that has only
/// moved by whole lines is not analysed again.
class Coalescer {
 public:
  explicit Coalescer(LineGeometry geometry = {}) : geometry_(geometry) {}

  int coalesce(const LaneAddresses& addresses, LaneMask lanes, std::vector<LineAccess>& lines);

 private:
  /// Patterns by the sector in which they start, since a loop often moves by less than a line.
  struct Pattern {
    LaneAddresses offsets{};  ///< Relative to the first lane's line, as are `lines`.
    LaneMask lanes = 0;
    int sectors = 0;
    std::vector<LineAccess> lines;
  };
  LineGeometry geometry_;
  std::array<Pattern, kSectorsPerLine> patterns_;
};

/// Splits a cp.async that bypasses L1 into requests. A response fills one line of shared memory
/// directly, with its sectors rotated or exchanged and their halves all swapped or none. A sector
/// whose halves land apart is therefore requested twice.
class CopySplitter {
 public:
  explicit CopySplitter(LineGeometry geometry = {}) : geometry_(geometry) {}

  /// Appends the requests. Returns the sectors of shared memory that each source line writes to,
  /// which is what a profiler counts. A pattern that has only moved by whole lines costs little.
  int split(const LaneAddresses& from, const LaneAddresses& to, LaneMask lanes,
            std::vector<LineAccess>& lines);

 private:
  void analyse();

  LineGeometry geometry_;
  LaneAddresses from_{}, to_{};  ///< Relative to the first lane's lines, as are `requests_`.
  LaneMask lanes_ = 0;
  int sectors_ = 0;
  std::vector<LineAccess> requests_;
};

}  // namespace hgemmsim::timing
