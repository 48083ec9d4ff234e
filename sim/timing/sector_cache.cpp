#include "sim/timing/sector_cache.hpp"

#include <algorithm>
#include <new>

#include "sim/timing/host_tuning.hpp"

namespace hgemmsim::timing {

SectorCache::SectorCache(std::uint32_t sets, int ways)
    : set_bytes_(
          round_up(ways * (sizeof(std::uint32_t) + 3) + sizeof(Outstanding), kHostLineBytes)),
      ways_(ways),
      sets_(sets),
      memory_(std::calloc(sets * set_bytes_ + kHostLineBytes, 1)) {
  if (memory_ == nullptr) throw std::bad_alloc();
  sets_start_ = static_cast<std::uint8_t*>(memory_.get());
  sets_start_ += -reinterpret_cast<std::uintptr_t>(sets_start_) % kHostLineBytes;
}

void SectorCache::clear() { std::fill_n(sets_start_, sets_.units() * set_bytes_, 0); }

}  // namespace hgemmsim::timing
