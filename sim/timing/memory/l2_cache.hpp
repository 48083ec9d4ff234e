#pragma once

#include <deque>
#include <span>
#include <vector>

#include "sim/timing/memory/dram.hpp"
#include "sim/timing/memory/mshr_file.hpp"

namespace hgemmsim::timing {

/// The slices of L2 in one memory partition, with the DRAM behind them. A line's
/// home is the L2 partition of its DRAM channel. Another L2 partition reaches the home over a link,
/// caches what it reads, and writes through. Reads of that line wait for the acknowledgement.
/// The partitions of one chiplet have a link each, and the chiplets have further links.
class L2Cache {
 public:
  L2Cache(const GpuConfig& gpu, int memory_partition, const FineTime& now, Counters& counters);

  /// Converts the L2 and DRAM timings to cycles of this SM clock.
  void set_sm_clock(double mhz);
  /// Confines reads to this share of the sets.
  void set_read_share(double share);
  void invalidate();

  /// A line with its slice and set, which are the same in each L2 partition.
  struct Target {
    LineHome home;
    SectorCache::Placement set;
    std::uint32_t slice = 0;  ///< The slice, among this memory partition's in one L2 partition.
    bool fills = false;       ///< Whether a miss fills the whole line from DRAM.
    bool is_sparse = false;   ///< See MemoryRequest::is_sparse.
  };
  /// Locates a line.
  Target find(const LineHome& home, bool reads = true) const;
  /// Brings the line's tags in an L2 partition into the host's cache.
  void prefetch(int partition, const Target& line) const {
    slices_[slice_index(partition, line)].tags.prefetch(line.set);
  }

  struct Response {
    FineTime time;      ///< When the response leaves the requester's L2 partition.
    SectorMask missed;  ///< The sectors that missed in that L2 partition.
  };
  Response read(int partition, const Target& line, SectorMask sectors, FineTime time);
  /// Returns when the write is acknowledged. A slice takes in one of its `flits` a cycle.
  FineTime write(int partition, const Target& line, SectorMask sectors, int flits, FineTime time);
  /// A read and a write at the line's home. A reduction does not return data.
  Response atomic(int partition, const Target& line, SectorMask sectors, bool returns_data,
                  FineTime time);
  /// Sends sectors again that were looked up for another read. Returns when they leave.
  FineTime replay(int partition, const Target& line, SectorMask sectors, FineTime time) {
    ReservationTable& port = slices_[slice_index(partition, line)].port;
    return port.reserve(time, sector_count(sectors) * sector_time_) + latency_;
  }
  FineTime latency() const { return latency_; }

  int home_of(const Target& line) const {
    return static_cast<int>(line.home.channel % l2_partitions_);
  }

  /// Time for which a slice has been busy, on average.
  FineTime busy_time() const;
  /// The same for the links into the L2 partitions, and for those into the chiplets.
  FineTime partition_link_time() const {
    return mean_time(std::span(links_).first(l2_partitions_));
  }
  FineTime chiplet_link_time() const {
    return mean_time(std::span(links_).subspan(l2_partitions_));
  }
  std::uint64_t dirtied_sectors() const { return dirtied_sectors_; }
  Dram& dram() { return dram_; }
  const Dram& dram() const { return dram_; }

 private:
  struct Slice {
    ReservationTable port;
    SectorCache tags;
    MshrFile mshrs;
    std::vector<std::uint16_t> channels;  ///< The DRAM channel of each dirty line.
  };
  /// This memory partition's share of the link into an L2 partition or into a chiplet.
  struct Link {
    ReservationTable table;
    bool joins_chiplets = false;
    FineTime latency = 0, sector_time = 0, request_time = 0;
  };
  struct Lookup {
    Slice& slice;
    SectorCache::Entry entry;
    FineTime done;
  };

  std::size_t slice_index(int partition, const Target& line) const {
    return partition * partition_slices_.units() + line.slice;
  }
  /// Completes a read that misses, or whose line may have a fill or a write outstanding.
  Response await_fill(int partition, const Target& line, SectorMask sectors, const Lookup& lookup);
  Lookup look_up(int partition, const Target& line, FineTime time, FineTime duration);
  /// Notes a line that has partly written sectors. If there are too many, the oldest such line is
  /// completed from DRAM and written back. Returns when DRAM has accepted that.
  FineTime hold_partial_line(const Target& line, FineTime time);
  /// Carries sectors between two L2 partitions, and returns when they have arrived.
  FineTime cross_link(int from, int to, SectorMask sectors, FineTime time);
  /// Carries a read request between two L2 partitions. Requests bypass any data that wait for the
  /// link.
  FineTime ask_across_link(int from, int to, FineTime time);
  Link& link_between(int from, int to) { return links_[routes_[from * l2_partitions_ + to]]; }
  static FineTime mean_time(std::span<const Link> links);
  /// Whether an L2 partition passes the line on without keeping a copy.
  bool passes_through(int partition, const Target& line) {
    return !keeps_copies_ && link_between(partition, home_of(line)).joins_chiplets;
  }
  /// Reads a line from its home, for another L2 partition. Returns when the data has arrived there.
  FineTime read_from_home(int partition, const Target& line, SectorMask sectors, FineTime time);
  /// A write that allocates no line in this L2 partition. Returns when it is acknowledged.
  FineTime write_around(int partition, const Target& line, SectorMask sectors, int flits,
                        FineTime time);

  const GpuConfig& gpu_;
  Counters& counters_;
  int memory_partitions_;
  std::uint32_t l2_partitions_;
  Interleaving partition_slices_, sets_, read_sets_;
  SectorMask whole_line_;
  bool keeps_copies_;
  FineTime cycle_, latency_, sector_time_, flit_time_;
  std::vector<Slice> slices_;
  std::vector<Link> links_;             ///< Into each L2 partition, and then into each chiplet.
  std::vector<std::uint8_t> routes_;    ///< For each pair of L2 partitions, an index into `links_`.
  std::deque<LineHome> partial_lines_;  ///< Oldest first. Some have been completed since.
  std::size_t max_partial_lines_;
  Dram dram_;
  std::uint64_t dirtied_sectors_ = 0;
};

}  // namespace hgemmsim::timing
