#pragma once

#include <span>
#include <vector>

#include "sim/timing/memory/gpc_port.hpp"
#include "sim/timing/memory/l2_cache.hpp"
#include "sim/timing/memory/read_coalescer.hpp"

namespace hgemmsim::timing {

/// A memory partition: a group of L2 slices and the DRAM channels behind them.
class alignas(64) MemoryPartition {
 public:
  MemoryPartition(const GpuConfig& gpu, int index, const FineTime& now);
  MemoryPartition(const MemoryPartition&) = delete;
  MemoryPartition& operator=(const MemoryPartition&) = delete;

  void serve(std::span<GpcPort> gpcs);

  L2Cache& l2() { return l2_; }
  const L2Cache& l2() const { return l2_; }
  const Counters& counters() const { return counters_; }
  std::uint64_t written_sectors() const { return written_sectors_; }

 private:
  /// A request with all that can be worked out before its turn comes.
  struct Located {
    L2Request* request = nullptr;
    L2Cache::Target line;
    std::uint64_t merge_hash = 0;
  };

  /// Also prefetches what the request will need into the host's cache.
  void locate(L2Request& request, int l2_partition, Located& located);
  void read(const Located& located, int l2_partition);
  void count(SectorMask asked, SectorMask missed);

  int index_;
  Counters counters_;
  std::uint64_t written_sectors_ = 0;
  L2Cache l2_;
  ReadCoalescer coalescer_;
};

}  // namespace hgemmsim::timing
