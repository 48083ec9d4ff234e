#include "sim/timing/memory/l2_cache.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/base/narrow.hpp"

namespace hgemmsim::timing {
namespace {

void make_valid(const SectorCache::Entry& entry, SectorMask sectors, FineTime time,
                SectorTimes& ready) {
  const unsigned added = sectors & ~entry.valid;
  for (int sector = 0; sector < kSectorsPerLine; ++sector)
    ready[sector] = (added >> sector & 1) != 0 ? static_cast<Cycle>(time) : ready[sector];
  entry.valid |= sectors;
}

}  // namespace

L2Cache::L2Cache(const GpuConfig& gpu, int memory_partition, const FineTime& now,
                 Counters& counters)
    : gpu_(gpu),
      counters_(counters),
      memory_partitions_(AddressMap(gpu).memory_partitions()),
      l2_partitions_(gpu.l2.partitions),
      partition_slices_(gpu.l2.slices / gpu.l2.partitions / memory_partitions_),
      sets_(
          narrow<std::uint32_t>(gpu.l2.bytes / gpu.cache.line_bytes / gpu.l2.ways / gpu.l2.slices)),
      read_sets_(sets_),
      whole_line_(LineGeometry(gpu.cache).whole_line()),
      keeps_copies_(gpu.chiplets.count == 1 || gpu.chiplets.caches_remote),
      links_(l2_partitions_, {ReservationTable(now)}),
      max_partial_lines_(gpu.l2.write_policy == L2WritePolicy::write_back
                             ? gpu.l2.partial_bytes / gpu.cache.line_bytes / memory_partitions_
                             : 0),
      dram_(gpu, memory_partition, now, counters) {
  for (std::uint32_t slice = 0; slice < l2_partitions_ * partition_slices_.units(); ++slice) {
    slices_.push_back({ReservationTable(now),
                       SectorCache(sets_.units(), gpu.l2.ways, gpu.l2.replacement), MshrFile(now)});
  }
  links_.insert(links_.end(), gpu.chiplets.count, {ReservationTable(now), true});
  const std::uint32_t on_chiplet = l2_partitions_ / gpu.chiplets.count;
  for (std::uint32_t from = 0; from < l2_partitions_; ++from) {
    for (std::uint32_t to = 0; to < l2_partitions_; ++to) {
      routes_.push_back(narrow<std::uint8_t>(
          from / on_chiplet == to / on_chiplet ? to : l2_partitions_ + to / on_chiplet));
    }
  }
  set_sm_clock(gpu.clocks.sm_mhz);
}

void L2Cache::set_sm_clock(double mhz) {
  const L2Config& l2 = gpu_.l2;
  const int sector_bytes = gpu_.cache.sector_bytes;
  cycle_ = mhz / gpu_.clocks.l2_mhz;
  latency_ = l2.latency * cycle_;
  sector_time_ = sector_bytes / l2.slice_bytes_per_cycle * cycle_;
  flit_time_ = std::max(cycle_, kFlitBytes / l2.slice_bytes_per_cycle * cycle_);
  for (Link& link : links_) {
    const double width =
        link.joins_chiplets ? gpu_.chiplets.link_bytes_per_cycle : l2.link_bytes_per_cycle;
    link.latency = (link.joins_chiplets ? gpu_.chiplets.link_latency : l2.link_latency) * cycle_;
    link.sector_time = sector_bytes / width * memory_partitions_ * cycle_;
    link.request_time = link.sector_time * l2.link_request_bytes / sector_bytes;
  }
  dram_.set_sm_clock(mhz);
}

void L2Cache::set_read_share(double share) {
  read_sets_ =
      Interleaving(narrow<std::uint32_t>(std::max(std::round(share * sets_.units()), 1.0)));
}

void L2Cache::invalidate() {
  for (Slice& slice : slices_) slice.tags.clear();
  partial_lines_.clear();
}

L2Cache::Target L2Cache::find(const LineHome& home, bool reads) const {
  const auto [slice, number] = partition_slices_.units() == 1
                                   ? Interleaving::Position{0, home.number}
                                   : partition_slices_.locate(home.number);
  return {home, SectorCache::place(number, reads ? read_sets_ : sets_), slice};
}

[[gnu::always_inline]] inline L2Cache::Lookup L2Cache::look_up(int partition, const Target& line,
                                                               FineTime time, FineTime duration) {
  Slice& slice = slices_[slice_index(partition, line)];
  const FineTime done = duration > 0 ? slice.port.reserve(time, duration) : time;
  Lookup lookup{slice, slice.tags.touch(line.set), done};
  if (const SectorCache::Entry& entry = lookup.entry; entry.evicted != 0)
    lookup.done = dram_.write(slice.channels[entry.index], entry.evicted, done);
  return lookup;
}

FineTime L2Cache::cross_link(int from, int to, SectorMask sectors, FineTime time) {
  Link& link = link_between(from, to);
  counters_.l2_cross_partition_sectors += sector_count(sectors);
  if (link.joins_chiplets) counters_.l2_cross_chiplet_sectors += sector_count(sectors);
  return link.table.reserve(time, sector_count(sectors) * link.sector_time) + link.latency;
}

FineTime L2Cache::ask_across_link(int from, int to, FineTime time) {
  Link& link = link_between(from, to);
  link.table.reserve(time, link.request_time);
  return time + link.request_time + link.latency;
}

// The slice latency is paid once, in the requester's L2 partition.
FineTime L2Cache::read_from_home(int partition, const Target& line, SectorMask sectors,
                                 FineTime time) {
  const int home = home_of(line);
  const Response data = read(home, line, sectors, ask_across_link(partition, home, time));
  return cross_link(home, partition, sectors, data.time - latency_);
}

L2Cache::Response L2Cache::read(int partition, const Target& line, SectorMask sectors,
                                FineTime time) {
  if (passes_through(partition, line)) [[unlikely]]
    return {read_from_home(partition, line, sectors, time) + latency_, sectors};
  const Lookup lookup =
      look_up(partition, line, time, std::max(cycle_, sector_count(sectors) * sector_time_));
  if ((sectors & ~lookup.entry.valid) == 0 &&
      !MshrFile::may_be_outstanding(lookup.entry, lookup.done))
    return {lookup.done + latency_, 0};
  return await_fill(partition, line, sectors, lookup);
}

[[gnu::noinline, gnu::flatten]] L2Cache::Response L2Cache::await_fill(int partition,
                                                                      const Target& line,
                                                                      SectorMask sectors,
                                                                      const Lookup& lookup) {
  const SectorCache::Entry& entry = lookup.entry;
  const SectorMask missed = sectors & ~entry.valid;
  MshrFile::Times times = lookup.slice.mshrs.find(entry);
  const FineTime done = std::max(lookup.done, static_cast<FineTime>(times.locked_until));
  if (missed != 0) {
    const SectorMask fetched =
        (line.fills ? whole_line_ : dram_.whole_bursts(missed)) & ~entry.valid;
    const FineTime arrives = home_of(line) == partition
                                 ? dram_.read(line.home, fetched, done)
                                 : read_from_home(partition, line, fetched, done);
    make_valid(entry, fetched, arrives, times.ready);
    lookup.slice.mshrs.update(entry, times, static_cast<Cycle>(arrives));
  }
  Cycle ready = 0;
  for (int sector = 0; sector < kSectorsPerLine; ++sector)
    ready = std::max(ready, times.ready[sector] & -Cycle{sectors >> sector & 1});
  return {std::max(done, static_cast<FineTime>(ready)) + latency_, missed};
}

[[gnu::noinline, gnu::flatten]] FineTime L2Cache::write(int partition, const Target& line,
                                                        SectorMask sectors, int flits,
                                                        FineTime time) {
  const int home = home_of(line);
  const L2WritePolicy policy = gpu_.l2.write_policy;
  if (passes_through(partition, line) ||
      (policy == L2WritePolicy::write_around &&
       !slices_[slice_index(partition, line)].tags.find(line.set))) [[unlikely]]
    return write_around(partition, line, sectors, flits, time);
  const auto& [slice, entry, done] = look_up(partition, line, time, flits * flit_time_);
  MshrFile::Times times = slice.mshrs.find(entry);
  FineTime settled = done;
  if (const SectorMask absent = whole_line_ & ~entry.valid & ~sectors;
      policy == L2WritePolicy::fetch_on_write && home == partition && absent != 0) [[unlikely]] {
    settled = dram_.read(line.home, absent, done);
    make_valid(entry, absent, settled, times.ready);
  }
  // No byte masks are kept, so a second write to a partly written sector is taken to complete it.
  const bool tracks_partial = line.is_sparse && home == partition && max_partial_lines_ > 0;
  const SectorMask partial = tracks_partial ? sectors & ~entry.valid & ~entry.dirty : 0;
  const bool is_new_partial = partial != 0 && (entry.dirty & ~entry.valid) == 0;
  make_valid(entry, sectors & ~partial, done, times.ready);
  FineTime acknowledged = settled + latency_;
  if (home == partition && policy >= L2WritePolicy::write_through) {
    acknowledged = dram_.write(line.home.channel, sectors, done) + latency_;
  } else if (home == partition) {
    dirtied_sectors_ += sector_count(sectors & ~entry.dirty);
    entry.dirty |= sectors;
    if (slice.channels.empty()) slice.channels.resize(slice.tags.lines());
    slice.channels[entry.index] = narrow<std::uint16_t>(line.home.channel);
  } else {
    // The home slice needs only its tags, which are free while it takes in longer writes.
    const int home_flits = std::max(gpu_.l2.home_write_flits, flits == 1 ? 1 : 0);
    acknowledged =
        write(home, line, sectors, home_flits, cross_link(partition, home, sectors, done)) +
        link_between(home, partition).latency;
    times.locked_until = static_cast<Cycle>(acknowledged - latency_);
  }
  slice.mshrs.update(entry, times, std::max(static_cast<Cycle>(settled), times.locked_until));
  return is_new_partial ? hold_partial_line(line, done) + latency_ : acknowledged;
}

[[gnu::noinline]] FineTime L2Cache::write_around(int partition, const Target& line,
                                                 SectorMask sectors, int flits, FineTime time) {
  const int home = home_of(line);
  if (home != partition) {
    return write(home, line, sectors, flits, cross_link(partition, home, sectors, time)) +
           link_between(home, partition).latency;
  }
  if (flits > 0) time = slices_[slice_index(home, line)].port.reserve(time, flits * flit_time_);
  return dram_.write(line.home.channel, sectors, time) + latency_;
}

[[gnu::noinline]] FineTime L2Cache::hold_partial_line(const Target& line, FineTime time) {
  partial_lines_.push_back(line.home);
  if (partial_lines_.size() <= max_partial_lines_) return time;
  const Target oldest = find(partial_lines_.front(), false);
  partial_lines_.pop_front();
  const std::optional<SectorCache::Entry> entry =
      slices_[slice_index(home_of(oldest), oldest)].tags.find(oldest.set);
  const SectorMask partial = entry ? entry->dirty & ~entry->valid : 0;
  if (!entry || partial == 0) return time;
  dram_.read(oldest.home, partial, time);
  entry->valid |= partial;
  return dram_.write(oldest.home.channel, std::exchange(entry->dirty, 0), time);
}

[[gnu::noinline]] L2Cache::Response L2Cache::atomic(int partition, const Target& line,
                                                    SectorMask sectors, bool returns_data,
                                                    FineTime time) {
  const int home = home_of(line);
  if (home != partition) {
    const FineTime done =
        atomic(home, line, sectors, returns_data, cross_link(partition, home, sectors, time)).time;
    return {returns_data ? cross_link(home, partition, sectors, done)
                         : done + link_between(home, partition).latency,
            sectors};
  }
  const Response old = read(home, line, sectors, time);
  return {write(home, line, sectors, sector_count(sectors), old.time - latency_), old.missed};
}

FineTime L2Cache::mean_time(std::span<const Link> links) {
  FineTime total = 0;
  for (const Link& link : links) total += link.table.reserved();
  return total / static_cast<double>(links.size());
}

FineTime L2Cache::busy_time() const {
  FineTime total = 0;
  for (const Slice& slice : slices_) total += slice.port.reserved();
  return total / static_cast<double>(slices_.size());
}

}  // namespace hgemmsim::timing
