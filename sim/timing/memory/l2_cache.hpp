#pragma once

#include <deque>
#include <vector>

#include "sim/timing/memory/dram.hpp"
#include "sim/timing/memory/mshr_file.hpp"

namespace hgemmsim::timing {

/// The slices of the write-back L2 in one memory partition, with the DRAM behind them. A line's
/// home is the L2 partition of its DRAM channel. Another L2 partition reaches the home over a link,
/// caches what it reads, and writes through. Reads of that line wait for the acknowledgement.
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
  /// Carries sectors into a partition, and returns when they are there.
  FineTime cross_link(int to, SectorMask sectors, FineTime time);
  /// Carries a read request into a partition. Requests bypass any data that wait for the link.
  FineTime ask_across_link(int to, FineTime time);

  const GpuConfig& gpu_;
  Counters& counters_;
  int memory_partitions_;
  std::uint32_t l2_partitions_;
  Interleaving partition_slices_, sets_, read_sets_;
  FineTime cycle_, latency_, sector_time_, link_latency_, link_sector_time_, link_request_time_;
  std::vector<Slice> slices_;
  std::vector<ReservationTable> links_;
  std::deque<LineHome> partial_lines_;  ///< Oldest first. Some have been completed since.
  std::size_t max_partial_lines_;
  Dram dram_;
  std::uint64_t dirtied_sectors_ = 0;
};

}  // namespace hgemmsim::timing
