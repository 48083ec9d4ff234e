#pragma once

#include <span>
#include <vector>

#include "sim/timing/memory/gpc_port.hpp"
#include "sim/timing/memory/l2_cache.hpp"

namespace hgemmsim::timing {

/// A memory partition: a group of L2 slices and the DRAM channels behind them. Reads of the same
/// sectors from one GPC are merged, and share a response that has not yet left L2.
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
  /// An outstanding read that later reads can merge with.
  struct MergeEntry {
    std::uint32_t key = 0;
    std::uint16_t free_slots = 0;
    std::uint8_t tag = 0;
    FineTime closes = 0;
  };

  void read(L2Request& l2_request, const L2Cache::Target& line, FineTime backlog);
  void count(SectorMask asked, SectorMask missed);
  int l2_partition_of(const L2Request& l2_request) const { return l2_request.gpc % l2_partitions_; }

  int index_, l2_partitions_, merged_reads_;
  Counters counters_;
  std::uint64_t written_sectors_ = 0;
  L2Cache l2_;
  std::vector<MergeEntry> merge_table_;
  std::vector<L2Request*> l2_requests_;
  std::vector<L2Cache::Target> lines_;
};

}  // namespace hgemmsim::timing
