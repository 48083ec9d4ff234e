#include "sim/timing/memory/memory_partition.hpp"

#include <algorithm>

namespace hgemmsim::timing {

MemoryPartition::MemoryPartition(const GpuConfig& gpu, int index, const FineTime& now)
    : index_(index), l2_(gpu, index, now, counters_), coalescer_(gpu) {}

void MemoryPartition::serve(std::span<GpcPort> gpcs) {
  if (std::ranges::all_of(gpcs, [&](GpcPort& gpc) { return gpc.l2_requests(index_).empty(); }))
    return;
  BucketSort sort;
  for (GpcPort& gpc : gpcs) {
    for (const L2Request& request : gpc.l2_requests(index_)) sort.count(request.bucket);
  }
  // The memory partitions share a thread's scratch space, which therefore stays in its cache.
  thread_local std::vector<Located> scratch;
  const std::span<Located> sorted = first_elements(scratch, sort.start());
  for (GpcPort& gpc : gpcs) {
    for (L2Request& request : gpc.l2_requests(index_))
      locate(request, gpc.l2_partition(), sorted[sort.position(request.bucket)]);
  }
  for (const Located& located : sorted) {
    L2Request& request = *located.request;
    const GpcPort& gpc = gpcs[request.gpc];
    if (request.kind == MemoryRequest::Kind::read) {
      read(located, gpc.l2_partition());
    } else if (request.kind == MemoryRequest::Kind::write) {
      count(request.sectors, 0);
      written_sectors_ += sector_count(request.sectors);
      request.time =
          l2_.write(gpc.l2_partition(), located.line, request.sectors, request.flits, request.time);
    } else {
      const L2Cache::Response old =
          l2_.atomic(gpc.l2_partition(), located.line, request.sectors,
                     request.kind == MemoryRequest::Kind::atomic, request.time);
      count(request.sectors, old.missed);
      request.time = old.time;
    }
  }
}

void MemoryPartition::locate(L2Request& request, int l2_partition, Located& located) {
  const bool reads = request.kind == MemoryRequest::Kind::read;
  // Field by field, since a copy of the whole would stall on the host's store buffer.
  const L2Cache::Target found = l2_.find(request.home, reads);
  L2Cache::Target& line = located.line;
  line.home = request.home;
  line.set.set = found.set.set;
  line.set.tag = found.set.tag;
  line.slice = found.slice;
  line.fills = request.fills_line;
  line.is_sparse = request.is_sparse;
  const std::uint64_t hash = ReadCoalescer::hash_of(request);
  l2_.prefetch(l2_partition, line);
  if (reads) {
    __builtin_prefetch(&coalescer_.entry(hash), 1);
  } else {
    l2_.prefetch(l2_.home_of(line), line);
  }
  located.request = &request;
  located.merge_hash = hash;
}

void MemoryPartition::read(const Located& located, int l2_partition) {
  using Outcome = ReadCoalescer::Outcome;
  L2Request& request = *located.request;
  if (request.reads_zeros) [[unlikely]] {
    request.time += l2_.latency();
    return;
  }
  ReadCoalescer::Entry& entry = coalescer_.entry(located.merge_hash);
  if (const Outcome outcome = coalescer_.join(entry, located.merge_hash, request);
      outcome != Outcome::alone) {
    request.merged = outcome == Outcome::multicast;
    request.time = request.merged
                       ? entry.closes()
                       : std::max(entry.closes(), l2_.replay(l2_partition, located.line,
                                                             request.sectors, request.time));
    return;
  }
  const L2Cache::Response data =
      l2_.read(l2_partition, located.line, request.sectors, request.time);
  count(request.sectors, data.missed);
  request.time = data.time;
  ReadCoalescer::open(entry, located.merge_hash, request);
}

void MemoryPartition::count(SectorMask asked, SectorMask missed) {
  const int sectors = sector_count(asked);
  const int misses = sector_count(missed);
  counters_.l2_sectors += sectors;
  counters_.l2_miss_sectors += misses;
  counters_.l2_hit_sectors += sectors - misses;
}

}  // namespace hgemmsim::timing
