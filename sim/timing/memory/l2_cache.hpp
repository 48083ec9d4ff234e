#pragma once

#include <vector>

#include "sim/timing/memory/dram.hpp"

namespace hgemmsim::timing {

/// One column of a write-back L2, with its DRAM. A line's home is the partition of its channel.
/// Another partition reaches it over a link, keeps a copy of what it reads, and writes through;
/// reads of that line wait until the write is acknowledged.
class L2Cache {
 public:
  L2Cache(const GpuConfig& gpu, int column, const FineTime& now, Counters& counters);

  /// Converts its times, and DRAM's, to cycles of an SM clock.
  void set_sm_clock(double mhz);
  /// Confines reads to this share of the sets.
  void set_read_share(double share);

  /// A line, with its place in each partition worked out.
  struct Target {
    LineHome home;
    std::uint32_t slice = 0;  ///< Among the column's slices in one partition.
    Placement set{};
    bool fills = false;  ///< A miss reads all of it from DRAM.
  };
  /// Also has the host fetch its tags.
  Target find(const LineHome& home, bool reads = true) const;

  struct Answer {
    FineTime time;      ///< When it leaves the asker's partition.
    SectorMask missed;  ///< What that partition did not hold.
  };
  Answer read(int partition, const Target& line, SectorMask sectors, FineTime time);
  /// Returns when the write is acknowledged. A slice takes in one of its `flits` a cycle.
  FineTime write(int partition, const Target& line, SectorMask sectors, int flits, FineTime time);
  /// A read and a write at the line's home.
  Answer atomic(int partition, const Target& line, SectorMask sectors, FineTime time);

  int home_of(const Target& line) const {
    return static_cast<int>(line.home.channel % partitions_);
  }

  /// Time for which a slice has been busy, on average.
  FineTime busy_time() const;
  const Dram& dram() const { return dram_; }

 private:
  struct Slice {
    ReservationTable port;
    SectorCache tags;
  };
  struct Lookup {
    SectorCache::Entry entry;
    FineTime done;
  };

  Lookup look_up(int partition, const Target& line, FineTime time, FineTime duration);
  /// Carries sectors into a partition, and returns when they are there.
  FineTime cross_link(int to, SectorMask sectors, FineTime time);
  /// The same for a read's request, which passes any data that wait.
  FineTime ask_across_link(int to, FineTime time);

  const GpuConfig& gpu_;
  Counters& counters_;
  int columns_;
  std::uint32_t partitions_, partition_slices_, sets_, read_sets_;
  FineTime cycle_, latency_, sector_time_, link_latency_, link_sector_time_, link_request_time_;
  std::vector<Slice> slices_;
  std::vector<ReservationTable> links_;
  Dram dram_;
};

}  // namespace hgemmsim::timing
