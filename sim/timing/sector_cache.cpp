#include "sim/timing/sector_cache.hpp"

#include <algorithm>
#include <new>

namespace hgemmsim::timing {
namespace {

constexpr std::size_t kHostLineBytes = 64;

}  // namespace

SectorCache::SectorCache(std::uint32_t sets, int ways)
    : sets_(sets),
      ways_(ways),
      set_bytes_(round_up(ways * (sizeof(std::uint32_t) + 3) + sizeof(Cycle), kHostLineBytes)),
      memory_(std::calloc(sets * (set_bytes_ + ways * sizeof(Line)) + kHostLineBytes, 1)) {
  if (memory_ == nullptr) throw std::bad_alloc();
  sets_start_ = static_cast<std::uint8_t*>(memory_.get());
  sets_start_ += -reinterpret_cast<std::uintptr_t>(sets_start_) % kHostLineBytes;
  lines_ = reinterpret_cast<Line*>(sets_start_ + sets * set_bytes_);
}

void SectorCache::clear() { std::fill_n(sets_start_, sets_ * set_bytes_, 0); }

}  // namespace hgemmsim::timing
