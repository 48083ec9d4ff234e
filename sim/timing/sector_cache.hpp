#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "sim/base/numbers.hpp"
#include "sim/config/gpu_config.hpp"
#include "sim/timing/interleaving.hpp"

namespace hgemmsim::timing {

/// Those of the usual line, and the most that a line can have.
constexpr int kSectorsPerLine = kMaxLineSectors;
/// The unit in which the crossbar carries a request.
constexpr int kFlitBytes = 32;
/// Bit i stands for sector i of a line.
using SectorMask = std::uint8_t;
constexpr SectorMask kWholeLine = (1 << kSectorsPerLine) - 1;

constexpr int sector_count(SectorMask sectors) {
  return static_cast<int>(0x4332'3221'3221'2110 >> (4 * sectors) & 0xf);
}

/// How L1 and L2 divide addresses into lines and sectors.
class LineGeometry {
 public:
  LineGeometry() = default;
  explicit LineGeometry(const CacheConfig& cache)
      : line_shift_(std::countr_zero<unsigned>(cache.line_bytes)),
        sector_shift_(std::countr_zero<unsigned>(cache.sector_bytes)) {}

  int line_bytes() const { return 1 << line_shift_; }
  int sector_bytes() const { return 1 << sector_shift_; }
  int sectors() const { return 1 << (line_shift_ - sector_shift_); }
  SectorMask whole_line() const { return static_cast<SectorMask>((1 << sectors()) - 1); }

  std::uint64_t line_of(std::uint64_t address) const { return address >> line_shift_; }
  std::uint64_t address_of(std::uint64_t line) const { return line << line_shift_; }
  /// The index of the address's sector within its line.
  unsigned sector_of(std::uint64_t address) const {
    return static_cast<unsigned>(address >> sector_shift_) & (sectors() - 1);
  }

  bool operator==(const LineGeometry&) const = default;

 private:
  int line_shift_ = std::countr_zero<unsigned>(kLineBytes);
  int sector_shift_ = std::countr_zero<unsigned>(kSectorBytes);
};

/// When the data of each sector of a line is there.
using SectorTimes = std::array<Cycle, kSectorsPerLine>;

/// The tag array of a set-associative, sectored cache.
class SectorCache {
 public:
  struct Placement {
    std::uint32_t set = 0;
    std::uint32_t tag = 0;  ///< Never 0, which marks an empty way.
  };
  /// The state of a set's outstanding fills and writes. MshrFile maintains it.
  struct Outstanding {
    Cycle until;
    std::uint64_t newest : 48;
    std::uint64_t ways : 16;
  };
  struct Entry {
    std::uint32_t index;  ///< A number below lines() that is unique to the line's set and way.
    Outstanding& outstanding;
    SectorMask& valid;
    SectorMask& dirty;
    SectorMask evicted;  ///< The dirty sectors of the victim line, if this lookup evicted one.
  };

  SectorCache(std::uint32_t sets, int ways, Replacement policy = Replacement::lru);

  std::size_t lines() const { return std::size_t{sets_.units()} * ways_; }

  /// The set and the tag of the line with this number, if only the first `sets` are in use.
  static Placement place(std::uint64_t number, const Interleaving& sets) {
    const auto [set, round] = sets.locate(number);
    return {set, static_cast<std::uint32_t>(round + (round >> 31) * 0x9e3779b1) | 1U << 31};
  }
  Placement place(std::uint64_t number) const { return place(number, sets_); }

  /// Brings the set into the host's cache.
  void prefetch(Placement place) const {
    __builtin_prefetch(set_at(place), 1);
    __builtin_prefetch(set_at(place) + set_bytes_ - 1, 1);
  }

  /// The line's entry, whose use the replacement policy notes. If it was absent it is empty.
  Entry touch(Placement place) {
    return is_usual_ ? touch(place, kUsualWays) : touch(place, ways_);
  }

  /// The line's entry if it is present. Its age does not change.
  std::optional<Entry> find(Placement place);

  /// Forgets every line.
  void clear();

 private:
  /// With LRU and this constant count, the compiler searches a set without a branch.
  static constexpr std::uint8_t kUsualWays = 16;

  std::uint8_t* set_at(Placement place) const { return sets_start_ + place.set * set_bytes_; }

  /// The way that has the tag, or -1.
  static int find_way(const std::uint32_t* tags, std::uint32_t tag, int ways) {
    int way = -1;
    for (int i = 0; i < ways; ++i) way += tags[i] == tag ? i + 1 : 0;
    return way;
  }
  static int find_way(const std::uint32_t* tags, std::uint32_t tag, std::uint8_t /*usual*/) {
    using Four [[gnu::vector_size(16)]] = std::int32_t;
    Four found{};
    for (int i = 0; i < kUsualWays; i += 4) {
      Four four;
      std::memcpy(&four, tags + i, sizeof four);
      found |= (four == static_cast<std::int32_t>(tag)) & (Four{1, 2, 3, 4} + i);
    }
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(found);
    return static_cast<int>((low | high) | (low | high) >> 32) - 1;
  }

  /// A set holds its ways' tags, ages, valid sectors and dirty sectors, each as an array, and ends
  /// with Outstanding. An age is stored less its way's number, so that zeros are a valid order;
  /// ages are counted modulo 256. `Way` must hold the count of ways, and the loops vectorise best
  /// if it is a byte.
  template <class Way>
  [[gnu::always_inline]] Entry touch(Placement place, Way ways) {
    std::uint8_t* const set = set_at(place);
    auto* const tags = reinterpret_cast<std::uint32_t*>(set);
    auto* const outstanding = reinterpret_cast<Outstanding*>(set + set_bytes_) - 1;
    std::uint8_t* const ages = set + ways * sizeof *tags;
    SectorMask* const valid = ages + ways;
    SectorMask* const dirty = valid + ways;
    int way = find_way(tags, place.tag, ways);
    SectorMask evicted = 0;
    constexpr bool kIsLru = std::is_same_v<Way, std::uint8_t>;
    bool becomes_newest = kIsLru || policy_ != Replacement::fifo;
    if (way < 0) {
      Way oldest = 0;
#pragma GCC unroll 1
      for (Way i = 0; i < ways; ++i)
        oldest += std::uint8_t(ages[i] + i) == std::uint8_t(ways - 1) ? i : Way{0};
      way = oldest;
      if constexpr (!kIsLru) becomes_newest = tags[way] == 0 || replace(way);
      tags[way] = place.tag;
      valid[way] = 0;
      evicted = std::exchange(dirty[way], 0);
    }
    if (becomes_newest) {
      const auto age = std::uint8_t(ages[way] + way);
#pragma GCC unroll 1  // If unrolled, this loop does not vectorise.
      for (Way i = 0; i < ways; ++i) ages[i] += std::uint8_t(ages[i] + i) < age ? 1 : 0;
      ages[way] = std::uint8_t(-way);
    }
    return {place.set * ways + way, *outstanding, valid[way], dirty[way], evicted};
  }

  /// Chooses the victim in a full set, given its oldest way. Returns whether the new line is
  /// inserted as the newest.
  bool replace(int& way) {
    constexpr std::uint64_t kBimodalPeriod = 32;
    const std::uint64_t draw = mix_bits(++replacements_);
    if (policy_ == Replacement::random) way = static_cast<int>(draw % ways_);
    return policy_ != Replacement::bimodal || draw % kBimodalPeriod == 0;
  }

  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  std::uint8_t* sets_start_;
  std::size_t set_bytes_;
  int ways_;
  Replacement policy_;
  bool is_usual_;
  std::uint64_t replacements_ = 0;
  Interleaving sets_;
  /// From calloc, so that a short run never touches most of a large cache.
  std::unique_ptr<void, Free> memory_;
};

}  // namespace hgemmsim::timing
