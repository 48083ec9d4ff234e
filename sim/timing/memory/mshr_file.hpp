#pragma once

#include <algorithm>
#include <vector>

#include "sim/timing/memory/reservation_table.hpp"
#include "sim/timing/sector_cache.hpp"

namespace hgemmsim::timing {

/// L2's MSHRs: the completion times of the fills and writes that are outstanding. Their number has
/// no limit. They form a ring in order of age, with a list through those of each set, so the host
/// touches little memory however large the cache is.
class MshrFile {
 public:
  struct Times {
    SectorTimes ready{};
    Cycle locked_until = 0;  ///< When a write-through is acknowledged.
  };

  /// A time before `now`, which the owner advances, may be forgotten.
  explicit MshrFile(const FineTime& now) : now_(&now) {}

  /// Whether the line may have a time after `time`.
  static bool may_be_outstanding(const SectorCache::Entry& line, FineTime time) {
    return (line.outstanding.ways & way_bit(line.index)) != 0 &&
           static_cast<FineTime>(line.outstanding.until) > time;
  }

  Times find(const SectorCache::Entry& line) const {
    if (!may_be_outstanding(line, *now_)) return {};
    unsigned ways = 0;
    for (std::uint64_t number = line.outstanding.newest; number >= oldest_;) {
      const Mshr& mshr = ring_[number & mask_];
      if (mshr.line == line.index) return mshr.times;
      if (has_passed(mshr.until)) break;
      ways |= way_bit(mshr.line);
      number = mshr.previous;
    }
    line.outstanding.ways = ways;
    return {};
  }

  /// Replaces the line's times, of which none that is new is after `latest`.
  void update(const SectorCache::Entry& line, const Times& times, Cycle latest) {
    SectorCache::Outstanding& set = line.outstanding;
    const bool is_idle = has_passed(set.until);
    const unsigned ways = is_idle ? 0 : set.ways;
    std::uint64_t previous = is_idle ? 0 : set.newest;
    if ((ways & way_bit(line.index)) != 0 && previous >= oldest_ &&
        ring_[previous & mask_].line == line.index)
      previous = ring_[previous & mask_].previous;
    if (next_ - oldest_ > mask_) make_room();
    set = {std::max(set.until, latest), next_, ways | way_bit(line.index)};
    Mshr& mshr = ring_[next_++ & mask_];
    mshr.times = times;
    mshr.until = set.until;
    mshr.previous = previous;
    mshr.line = line.index;
    __builtin_prefetch(&ring_[(next_ + 1) & mask_], 1);
  }

 private:
  struct alignas(64) Mshr {
    Times times;
    Cycle until = 0;             ///< No earlier than any time in this or an older MSHR of the set.
    std::uint64_t previous = 0;  ///< The number of the set's next older MSHR.
    std::uint32_t line = 0;      ///< See SectorCache::Entry::index.
  };

  /// The line's bit in Outstanding::ways, a filter that saves most searches of a set's list.
  static unsigned way_bit(std::uint32_t line) { return 1U << line % 16; }
  bool has_passed(Cycle time) const { return static_cast<FineTime>(time) <= *now_; }

  void make_room() {
    if (has_passed(ring_[oldest_ & mask_].until)) {
      ++oldest_;
      return;
    }
    // A second copy of the ring has every MSHR where the wider mask looks for it.
    ring_.resize(2 * ring_.size());
    std::copy_n(ring_.data(), mask_ + 1, ring_.data() + mask_ + 1);
    mask_ = ring_.size() - 1;
  }

  const FineTime* now_;
  std::uint64_t mask_ = 31;
  std::vector<Mshr> ring_ = std::vector<Mshr>(mask_ + 1);
  std::uint64_t oldest_ = 1, next_ = 1;  ///< MSHRs are numbered from 1, in order of age.
};

}  // namespace hgemmsim::timing
