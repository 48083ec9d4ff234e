#pragma once

#include <deque>
#include <span>
#include <vector>

#include "sim/base/platform/thread_team.hpp"
#include "sim/timing/memory/memory_partition.hpp"

namespace hgemmsim::timing {

/// Everything beyond the SMs: the crossbar, L2 and DRAM.
class MemorySystem {
 public:
  explicit MemorySystem(const GpuConfig& gpu);
  MemorySystem(const MemorySystem&) = delete;
  MemorySystem& operator=(const MemorySystem&) = delete;

  /// Sets the SM clock in whose cycles all later times are counted. It starts as `clocks.sm`.
  void set_sm_clock(double mhz);
  /// See TimingOptions::l2_read_share.
  void set_l2_read_share(double share) {
    for (MemoryPartition& memory_partition : memory_partitions_)
      memory_partition.l2().set_read_share(share);
  }

  /// The shortest time from a request to its response, at this SM clock or above.
  Cycle least_round_trip(double mhz) const;

  /// Serves the requests that each SM has sent since `window_start`, and sets each one's time to
  /// the arrival of its response. GPC ports and memory partitions each run in parallel.
  void serve(std::span<const std::span<MemoryRequest>> by_sm, Cycle window_start, ThreadTeam& team);

  /// Brings a range into L2 with no SM waiting for it.
  void prefetch(std::uint64_t address, std::uint64_t bytes, Cycle time);

  /// Totals since construction. Busy times are averaged over the units of a kind.
  struct Activity {
    Counters counters;
    FineTime crossbar = 0, l2 = 0, dram = 0;

    Activity since(const Activity& earlier) const;
  };
  Activity activity() const;

 private:
  const GpuConfig& gpu_;
  FineTime now_ = 0;
  double mhz_ = 0;
  std::vector<GpcPort> gpcs_;
  std::deque<MemoryPartition> memory_partitions_;
};

}  // namespace hgemmsim::timing
