#include "sim/timing/memory/tlb.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hgemmsim::timing {

TlbHierarchy::Level::Level(int entries, int ways, int page_bytes)
    : tags_(entries / ways, ways),
      filled_(entries),
      page_shift_(std::countr_zero<unsigned>(page_bytes)) {}

Cycle& TlbHierarchy::Level::entry_for(std::uint64_t address) {
  const SectorCache::Entry entry = tags_.touch(tags_.place(address >> page_shift_));
  if (std::exchange(entry.valid, 1) == 0) filled_[entry.index] = kNever;
  return filled_[entry.index];
}

TlbHierarchy::TlbHierarchy(const GpuConfig& gpu, std::size_t sms)
    : config_(gpu.tlb),
      geometry_(gpu.cache),
      second_(config_.l2_entries, config_.l2_ways, config_.l2_page_bytes) {
  for (std::size_t sm = 0; sm < sms; ++sm)
    first_.emplace_back(config_.l1_entries, config_.l1_entries, config_.l1_page_bytes);
}

void TlbHierarchy::translate(std::size_t sm, std::span<MemoryRequest> requests) {
  for (MemoryRequest& request : requests) {
    if (request.reads_zeros) continue;
    const std::uint64_t address = geometry_.address_of(request.line);
    Cycle& in_first = first_[sm].entry_for(address);
    if (in_first == kNever) {
      ++counters_.tlb_misses;
      Cycle& in_second = second_.entry_for(address);
      if (in_second == kNever) {
        ++counters_.page_walks;
        in_second = request.time + config_.walk_latency;
      }
      in_first = std::max(request.time, in_second) + config_.l2_latency;
    }
    request.time = std::max(request.time, in_first);
  }
}

}  // namespace hgemmsim::timing
