#pragma once

#include <deque>
#include <span>
#include <vector>

#include "sim/base/platform/thread_team.hpp"
#include "sim/timing/memory/memory_partition.hpp"
#include "sim/timing/memory/remote_memory.hpp"

namespace hgemmsim::timing {

/// Everything beyond the SMs: the crossbar, L2 and DRAM.
class MemorySystem {
 public:
  explicit MemorySystem(const GpuConfig& gpu);
  MemorySystem(const MemorySystem&) = delete;
  MemorySystem& operator=(const MemorySystem&) = delete;

  /// Sets the SM clock in whose cycles all later times are counted. It starts as `clocks.sm`.
  void set_sm_clock(double mhz);

  /// From now on only `partitions` of the memory partitions get requests, which stand for all. The
  /// GPCs' ports are slowed to match, and the SMs' own ports are left to the caller. Reads use only
  /// `l2_read_share` of L2's sets, so that a launch with shortened loops finds L2 as small as the
  /// real launch would.
  void set_sample(int partitions, double l2_read_share);
  /// Until it is set again, each request of this GPC stands for `weight` on the GPC's port.
  void set_request_weight(int gpc, double weight) { gpcs_[gpc].set_request_weight(weight); }
  void clear_sample();
  const AddressMap& address_map() const { return map_; }
  bool is_sampled(std::uint32_t channel) const { return sampled_channels_[channel] != 0; }

  /// From now on, requests for these addresses go over a link.
  void set_remote_ranges(std::vector<RemoteRange> ranges) { remote_.set_ranges(std::move(ranges)); }

  /// Empties L2, with no write-back.
  void invalidate();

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
    FineTime crossbar = 0, crossbar_writes = 0, l2 = 0, l2_link = 0, chiplet_link = 0, dram = 0,
             remote_link = 0;
    /// Sectors that the SMs wrote, and those of them that were not dirty in L2 yet.
    std::uint64_t written_sectors = 0, dirtied_sectors = 0;

    Activity since(const Activity& earlier) const;
  };
  Activity activity() const;

 private:
  const GpuConfig& gpu_;
  AddressMap map_;
  std::vector<std::uint8_t> sampled_channels_;
  FineTime now_ = 0;
  double mhz_ = 0;
  std::optional<PageTable> pages_;
  RemoteMemory remote_{gpu_, now_};
  std::vector<GpcPort> gpcs_;
  std::deque<MemoryPartition> memory_partitions_;
  std::vector<MemoryPartition*> in_use_;
};

}  // namespace hgemmsim::timing
