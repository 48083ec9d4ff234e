#pragma once

#include <span>
#include <vector>

#include "sim/timing/memory/request.hpp"
#include "sim/timing/statistics.hpp"

namespace hgemmsim::timing {

/// The TLBs of one GPC: a first level for each SM, and a second that they share. L1 is virtually
/// addressed, so only requests to L2 are translated. Any number of misses can be outstanding.
class TlbHierarchy {
 public:
  TlbHierarchy(const GpuConfig& gpu, std::size_t sms);

  /// Delays each of an SM's requests until its translation is there. `sm` counts within the GPC.
  void translate(std::size_t sm, std::span<MemoryRequest> requests);

  const Counters& counters() const { return counters_; }

 private:
  class Level {
   public:
    Level(int entries, int ways, int page_bytes);

    /// When the address's entry is filled. If it was absent, it is kNever and must be set.
    Cycle& entry_for(std::uint64_t address);

   private:
    SectorCache tags_;
    std::vector<Cycle> filled_;
    int page_shift_;
  };

  const TlbConfig& config_;
  LineGeometry geometry_;
  std::vector<Level> first_;
  Level second_;
  Counters counters_;
};

}  // namespace hgemmsim::timing
