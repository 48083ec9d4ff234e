#include "sim/timing/memory/memory_partition.hpp"

#include <bit>

namespace hgemmsim::timing {

MemoryPartition::MemoryPartition(const GpuConfig& gpu, int index, const FineTime& now)
    : index_(index),
      l2_partitions_(gpu.l2.partitions),
      merged_reads_(gpu.crossbar.merged_reads),
      l2_(gpu, index, now, counters_),
      merge_table_(std::bit_ceil<unsigned>(
          gpu.crossbar.merge_entries * gpu.sm.gpcs / AddressMap(gpu).memory_partitions() + 1)) {}

[[gnu::flatten]] void MemoryPartition::serve(std::span<GpcPort> gpcs) {
  if (std::ranges::all_of(gpcs, [&](GpcPort& gpc) { return gpc.l2_requests(index_).empty(); }))
    return;
  sort_by_time_bucket(l2_requests_, [&](auto visit) {
    for (GpcPort& gpc : gpcs)
      for (L2Request& l2_request : gpc.l2_requests(index_)) visit(l2_request.bucket, &l2_request);
  });
  // Locating all lines first lets the host prefetch their tags in parallel.
  lines_.resize(l2_requests_.size());
  for (std::size_t i = 0; i < l2_requests_.size(); ++i) {
    lines_[i] = l2_.find(l2_requests_[i]->home, l2_requests_[i]->kind == MemoryRequest::Kind::read);
    lines_[i].fills = l2_requests_[i]->fills_line;
  }
  for (std::size_t i = 0; i < l2_requests_.size(); ++i) {
    L2Request& l2_request = *l2_requests_[i];
    if (l2_request.kind == MemoryRequest::Kind::read) {
      read(l2_request, lines_[i], gpcs[l2_request.gpc].backlog());
    } else if (l2_request.kind == MemoryRequest::Kind::write) {
      count(l2_request.sectors, 0);
      written_sectors_ += sector_count(l2_request.sectors);
      l2_request.time = l2_.write(l2_partition_of(l2_request), lines_[i], l2_request.sectors,
                                  l2_request.flits, l2_request.time);
    } else {
      const L2Cache::Response old =
          l2_.atomic(l2_partition_of(l2_request), lines_[i], l2_request.sectors, l2_request.time);
      count(l2_request.sectors, old.missed);
      l2_request.time = old.time;
    }
  }
}

void MemoryPartition::read(L2Request& l2_request, const L2Cache::Target& line, FineTime backlog) {
  const std::uint64_t hash =
      mix_bits(l2_request.home.number << 12 | l2_request.gpc << 4 | l2_request.sectors);
  const auto key = static_cast<std::uint32_t>(hash >> 32);
  MergeEntry& open = merge_table_[hash & (merge_table_.size() - 1)];
  if (open.key == key && open.free_slots > 0 && l2_request.time < open.closes &&
      (open.tag == 0 || open.tag != l2_request.merge_tag)) {
    --open.free_slots;
    l2_request.merged = true;
    l2_request.time = open.closes;
    return;
  }
  const L2Cache::Response data =
      l2_.read(l2_partition_of(l2_request), line, l2_request.sectors, l2_request.time);
  count(l2_request.sectors, data.missed);
  l2_request.time = data.time;
  const int slots = l2_request.merge_tag == MemoryRequest::kMulticast ? 0 : merged_reads_ - 1;
  open = {key, static_cast<std::uint16_t>(slots), l2_request.merge_tag, data.time + backlog};
}

void MemoryPartition::count(SectorMask asked, SectorMask missed) {
  counters_.l2_sectors += sector_count(asked);
  counters_.l2_miss_sectors += sector_count(missed);
  counters_.l2_hit_sectors += sector_count(asked & ~missed);
}

}  // namespace hgemmsim::timing
