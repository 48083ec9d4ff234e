#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <utility>

#include "sim/base/numbers.hpp"
#include "sim/config/gpu_config.hpp"

namespace hgemmsim::timing {

constexpr int kSectorsPerLine = kLineBytes / kSectorBytes;
/// Bit i stands for sector i of a line.
using SectorMask = std::uint8_t;
constexpr SectorMask kWholeLine = (1 << kSectorsPerLine) - 1;

constexpr int sector_count(SectorMask sectors) {
  return static_cast<int>(0x4332'3221'3221'2110 >> (4 * sectors) & 0xf);
}

struct Placement {
  std::uint32_t place;
  std::uint64_t round;
};

/// A hashed interleaving: consecutive numbers go round the `places` in order, and each round starts
/// at a hashed position. A dense range spreads evenly, and no stride causes partition camping.
inline Placement spread(std::uint64_t number, std::uint32_t places) {
  const std::uint64_t round = number / places;
  const std::uint64_t start = (mix_bits(round) >> 32) * places >> 32;
  const std::uint64_t place = number % places + start;
  return {static_cast<std::uint32_t>(place < places ? place : place - places), round};
}

/// The tag array of a set-associative, sectored cache with LRU replacement.
class SectorCache {
 public:
  /// The state of a line that a lookup seldom needs, which is therefore stored apart from the tags.
  struct Line {
    std::array<Cycle, kSectorsPerLine> ready;  ///< When each valid sector's data is there.
    /// The cache's owner maintains these two fields.
    Cycle locked_until;
    std::uint64_t owner;
  };
  struct Entry {
    Line& line;
    /// The cycle after which no line of the set has a fill or a write outstanding. The cache's
    /// owner maintains it.
    Cycle& settled;
    SectorMask& valid;
    SectorMask& dirty;
    SectorMask evicted;  ///< The dirty sectors of the victim line, if this lookup evicted one.
  };

  SectorCache(std::uint32_t sets, int ways);

  /// The set and the tag of the line with this number.
  Placement place(std::uint64_t number) const { return spread(number, sets_); }
  void prefetch(const Placement& place) const {
    __builtin_prefetch(set_at(place), 1);
    __builtin_prefetch(set_at(place) + set_bytes_ - 1, 1);
  }

  /// The line's entry, now the most recently used of its set. If it was absent it is empty.
  Entry touch(const Placement& place) {
    return ways_ == kUsualWays ? touch(place, kUsualWays) : touch(place, ways_);
  }

  /// Forgets every line. Entries stay at their addresses.
  void clear();

 private:
  /// A constant count lets the compiler search a set without a branch.
  static constexpr std::uint8_t kUsualWays = 16;

  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  std::uint8_t* set_at(const Placement& place) const {
    return sets_start_ + place.place * set_bytes_;
  }

  /// A set holds its ways' keys, ages, valid sectors and dirty sectors, each as an array, and ends
  /// with Entry::settled. Key 0 is an empty way. An age is stored less its way's number, so that
  /// zeros are a valid order; ages are counted modulo 256. `Way` must hold the count of ways, and
  /// the loops vectorise best if it is a byte.
  template <class Way>
  [[gnu::always_inline]] Entry touch(const Placement& place, Way ways) {
    auto* const keys = reinterpret_cast<std::uint32_t*>(set_at(place));
    std::uint8_t* const ages = set_at(place) + ways * sizeof *keys;
    SectorMask* const valid = ages + ways;
    SectorMask* const dirty = valid + ways;
    const auto key =
        static_cast<std::uint32_t>(place.round + (place.round >> 31) * 0x9e3779b1) | 1U << 31;
    int way = -1;
#pragma GCC unroll 1
    for (int i = 0; i < ways; ++i) way += keys[i] == key ? i + 1 : 0;
    SectorMask evicted = 0;
    if (way < 0) {
      Way oldest = 0;
#pragma GCC unroll 1
      for (Way i = 0; i < ways; ++i)
        oldest += std::uint8_t(ages[i] + i) == std::uint8_t(ways - 1) ? i : Way{0};
      way = oldest;
      keys[way] = key;
      valid[way] = 0;
      evicted = std::exchange(dirty[way], 0);
    }
    const auto age = std::uint8_t(ages[way] + way);
#pragma GCC unroll 1  // If unrolled, this loop does not vectorise.
    for (Way i = 0; i < ways; ++i) ages[i] += std::uint8_t(ages[i] + i) < age ? 1 : 0;
    ages[way] = std::uint8_t(-way);
    return {lines_[std::size_t{place.place} * ways + way],
            *reinterpret_cast<Cycle*>(set_at(place) + set_bytes_ - sizeof(Cycle)), valid[way],
            dirty[way], evicted};
  }

  std::uint32_t sets_;
  int ways_;
  std::size_t set_bytes_;
  /// From calloc, so that a short run never touches most of a large cache.
  std::unique_ptr<void, Free> memory_;
  std::uint8_t* sets_start_;
  Line* lines_;
};

}  // namespace hgemmsim::timing
