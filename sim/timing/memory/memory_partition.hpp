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

  /// A request with all that can be worked out before its turn comes.
  struct Located {
    L2Request* request = nullptr;
    L2Cache::Target line;
    std::uint64_t merge_hash = 0;
  };

  /// Also prefetches what the request will need into the host's cache.
  void locate(L2Request& request, int l2_partition, Located& located);
  MergeEntry& merge_entry(std::uint64_t hash) { return merge_table_[hash & merge_mask_]; }
  void read(const Located& located, int l2_partition, FineTime backlog);
  void count(SectorMask asked, SectorMask missed);

  int index_, merged_reads_;
  Counters counters_;
  std::uint64_t written_sectors_ = 0;
  L2Cache l2_;
  std::vector<MergeEntry> merge_table_;
  std::uint64_t merge_mask_;
};

}  // namespace hgemmsim::timing
