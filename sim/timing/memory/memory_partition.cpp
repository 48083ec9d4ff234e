#include "sim/timing/memory/memory_partition.hpp"

#include <bit>

namespace hgemmsim::timing {

MemoryColumn::MemoryColumn(const GpuConfig& gpu, int index, const FineTime& now)
    : index_(index),
      partitions_(gpu.l2.partitions),
      merged_reads_(gpu.crossbar.merged_reads),
      l2_(gpu, index, now, counters_),
      open_reads_(std::bit_ceil<unsigned>(
          gpu.crossbar.merge_entries * gpu.sm.gpcs / AddressMap(gpu).columns() + 1)) {}

[[gnu::flatten]] void MemoryColumn::serve(std::span<GpcPort> gpcs) {
  if (std::ranges::all_of(gpcs, [&](GpcPort& gpc) { return gpc.errands(index_).empty(); })) return;
  sort_by_turn(errands_, [&](auto visit) {
    for (GpcPort& gpc : gpcs)
      for (Errand& errand : gpc.errands(index_)) visit(errand.turn, &errand);
  });
  // Finding all first lets the host fetch their tags side by side.
  lines_.resize(errands_.size());
  for (std::size_t i = 0; i < errands_.size(); ++i) {
    lines_[i] = l2_.find(errands_[i]->home, errands_[i]->kind == MemoryRequest::Kind::read);
    lines_[i].fills = errands_[i]->fills_line;
  }
  for (std::size_t i = 0; i < errands_.size(); ++i) {
    Errand& errand = *errands_[i];
    if (errand.kind == MemoryRequest::Kind::read) {
      read(errand, lines_[i], gpcs[errand.gpc].backlog());
    } else if (errand.kind == MemoryRequest::Kind::write) {
      count(errand.sectors, 0);
      errand.time =
          l2_.write(partition_of(errand), lines_[i], errand.sectors, errand.flits, errand.time);
    } else {
      const L2Cache::Answer old =
          l2_.atomic(partition_of(errand), lines_[i], errand.sectors, errand.time);
      count(errand.sectors, old.missed);
      errand.time = old.time;
    }
  }
}

void MemoryColumn::read(Errand& errand, const L2Cache::Target& line, FineTime backlog) {
  const std::uint64_t hash = mix_bits(errand.home.number << 12 | errand.gpc << 4 | errand.sectors);
  const auto key = static_cast<std::uint32_t>(hash >> 32);
  OpenRead& open = open_reads_[hash & (open_reads_.size() - 1)];
  if (open.key == key && open.places > 0 && errand.time < open.closes) {
    --open.places;
    errand.merged = true;
    errand.time = open.closes;
    return;
  }
  const L2Cache::Answer data = l2_.read(partition_of(errand), line, errand.sectors, errand.time);
  count(errand.sectors, data.missed);
  errand.time = data.time;
  open = {key, errand.multicast ? 0 : merged_reads_ - 1, data.time + backlog};
}

void MemoryColumn::count(SectorMask asked, SectorMask missed) {
  counters_.l2_sectors += sector_count(asked);
  counters_.l2_miss_sectors += sector_count(missed);
  counters_.l2_hit_sectors += sector_count(asked & ~missed);
}

}  // namespace hgemmsim::timing
