#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/sampling/follower_offsets.hpp"
#include "sim/timing/memory/memory_system.hpp"

namespace hgemmsim::sampling {

struct Latency {
  Cycle total = 0;
  Cycle in_l2 = 0;  ///< Until the response is ready to leave L2.
};

struct ChannelLoad {
  std::uint64_t reads = 0, writes = 0;  ///< Atomics count as writes.
};

/// The requests that one SM makes in one window.
struct alignas(64) SmRequests {
  std::vector<timing::MemoryRequest> sampled;  ///< Those to the sampled memory partitions.
  std::vector<Cycle> sent;                     ///< When each of those left the SM.
  std::uint64_t made = 0;

  /// Valid once the requests are served.
  Latency latency(std::size_t index) const {
    return {sampled[index].time - sent[index], sampled[index].access};
  }
};

/// What the traffic of all leaders shares.
struct SharedTraffic {
  std::vector<SmRequests> by_sm;
  /// The share of leaders that have drifted too far from their neighbours to merge any reads.
  double share_apart = 0;
  Cycle min_miss_latency = 0;   ///< A read that takes this long in L2 has waited for DRAM.
  std::vector<Latency> misses;  ///< Those of all SMs in the latest window.

  /// A leader's miss in a memory partition that is not sampled, and when its data leaves L2.
  struct Fill {
    std::uint64_t line = 0;
    timing::SectorMask sectors = 0;
    Cycle ready = 0;
  };
  std::vector<Fill> fills = std::vector<Fill>(1 << 14);  ///< Direct-mapped, by a hash of the line.
};

/// The memory traffic of one leader SM and of its followers. Each follower repeats the leader's
/// requests at the same times and at its own addresses. Only requests to the sampled memory
/// partitions are served, and the leader's other requests take their latencies from those.
class alignas(64) FollowerTraffic {
 public:
  FollowerTraffic(const GpuConfig& gpu, const timing::MemorySystem& memory, int leader,
                  std::size_t program_size, SharedTraffic& shared);
  FollowerTraffic(const FollowerTraffic&) = delete;
  FollowerTraffic& operator=(const FollowerTraffic&) = delete;

  /// Adds a request of the leader, with an offset for each of the follower SMs `followers`.
  void add(timing::MemoryRequest& request, std::span<const int> followers,
           std::span<const Offset> offsets);

  /// Once the copies are served, sets each added request's time to that of its response.
  void respond(Cycle window_start);

  /// The host's work so far. See kCostOfRequest.
  double cost() const;
  /// The requests to each DRAM channel, sampled or not.
  const std::vector<ChannelLoad>& channel_loads() const { return channel_loads_; }

 private:
  struct Sent {
    timing::MemoryRequest* request = nullptr;
    bool is_served = false;
  };

  /// A request as one SM makes it.
  struct Copy {
    std::uint64_t line = 0;
    int sm = 0;
    unsigned sectors = 0;
  };

  void send(const timing::MemoryRequest& request, const Copy& copy);
  Cycle borrow_latency(const timing::MemoryRequest& request);

  const timing::MemorySystem& memory_;
  SharedTraffic& shared_;
  int leader_;
  std::vector<Sent> sent_;
  std::vector<Copy> to_serve_;  ///< Scratch space of add().
  std::vector<ChannelLoad> channel_loads_;
  /// The latest latency of each instruction's served requests, by PC, and of any; 0 before the
  /// first.
  std::vector<Latency> latencies_;
  Latency any_latency_;
  Cycle min_latency_;
  timing::FineTime now_ = 0, sector_time_;
  timing::ReservationTable sm_port_{now_};
  std::uint64_t copies_ = 0, served_ = 0;
};

}  // namespace hgemmsim::sampling
