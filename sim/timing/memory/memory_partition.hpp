#pragma once

#include <span>
#include <vector>

#include "sim/timing/memory/gpc_port.hpp"
#include "sim/timing/memory/l2_cache.hpp"

namespace hgemmsim::timing {

/// Serves the errands that reach one column of L2. Reads of the same sectors from one GPC share an
/// answer that has not yet set out.
class alignas(64) MemoryColumn {
 public:
  MemoryColumn(const GpuConfig& gpu, int index, const FineTime& now);
  MemoryColumn(const MemoryColumn&) = delete;
  MemoryColumn& operator=(const MemoryColumn&) = delete;

  void serve(std::span<GpcPort> gpcs);

  L2Cache& l2() { return l2_; }
  const L2Cache& l2() const { return l2_; }
  const Counters& counters() const { return counters_; }

 private:
  /// A read that others can still join.
  struct OpenRead {
    std::uint32_t key = 0;
    int places = 0;
    FineTime closes = 0;
  };

  void read(Errand& errand, const L2Cache::Target& line, FineTime backlog);
  void count(SectorMask asked, SectorMask missed);
  int partition_of(const Errand& errand) const { return errand.gpc % partitions_; }

  int index_, partitions_, merged_reads_;
  Counters counters_;
  L2Cache l2_;
  std::vector<OpenRead> open_reads_;
  std::vector<Errand*> errands_;
  std::vector<L2Cache::Target> lines_;
};

}  // namespace hgemmsim::timing
