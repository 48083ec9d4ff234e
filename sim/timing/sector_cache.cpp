#include "sim/timing/sector_cache.hpp"

#include <algorithm>
#include <new>

#include "sim/timing/host_tuning.hpp"

namespace hgemmsim::timing {

SectorCache::SectorCache(std::uint32_t sets, int ways, Replacement policy)
    : set_bytes_(
          round_up(ways * (sizeof(std::uint32_t) + 3) + sizeof(Outstanding), kHostLineBytes)),
      ways_(ways),
      policy_(policy),
      is_usual_(ways == kUsualWays && policy == Replacement::lru),
      sets_(sets),
      memory_(std::calloc(sets * set_bytes_ + kHostLineBytes, 1)) {
  if (memory_ == nullptr) throw std::bad_alloc();
  sets_start_ = static_cast<std::uint8_t*>(memory_.get());
  sets_start_ += -reinterpret_cast<std::uintptr_t>(sets_start_) % kHostLineBytes;
}

std::optional<SectorCache::Entry> SectorCache::find(Placement place) {
  std::uint8_t* const set = set_at(place);
  const int way = find_way(reinterpret_cast<std::uint32_t*>(set), place.tag, ways_);
  if (way < 0) return std::nullopt;
  SectorMask* const valid = set + ways_ * (sizeof place.tag + 1);
  return Entry{place.set * ways_ + way, *(reinterpret_cast<Outstanding*>(set + set_bytes_) - 1),
               valid[way], valid[ways_ + way], 0};
}

void SectorCache::clear() { std::fill_n(sets_start_, sets_.units() * set_bytes_, 0); }

}  // namespace hgemmsim::timing
