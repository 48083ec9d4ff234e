#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/sampling/follower_offsets.hpp"
#include "sim/timing/memory/memory_system.hpp"

namespace hgemmsim::sampling {

/// The requests that one SM sends to the sampled memory partitions in one window.
struct alignas(64) SampledRequests {
  std::vector<timing::MemoryRequest> requests;
};

/// The memory traffic of one leader SM and of its followers. Each follower repeats the leader's
/// requests at the same times and at its own addresses, and only those to sampled memory partitions
/// are served. A leader's request to another partition takes as long as a similar one that was.
class alignas(64) FollowerTraffic {
 public:
  /// `by_sm` has an entry for every SM of the GPU.
  FollowerTraffic(const GpuConfig& gpu, const timing::MemorySystem& memory, int leader,
                  std::size_t program_size, std::span<SampledRequests> by_sm);
  FollowerTraffic(const FollowerTraffic&) = delete;
  FollowerTraffic& operator=(const FollowerTraffic&) = delete;

  /// Adds a request of the leader, with an offset for each of the follower SMs `followers`.
  void add(timing::MemoryRequest& request, std::span<const int> followers,
           std::span<const Offset> offsets);

  /// Once the copies are served, sets each added request's time to that of its response.
  void respond(Cycle window_start);

  /// The host's work so far. See kCostOfRequest.
  double cost() const;

 private:
  /// A request of the leader, and the copy whose latency it takes.
  struct Sent {
    timing::MemoryRequest* request = nullptr;
    int sm = -1;  ///< The copy's sender; -1 if no copy is served.
    std::uint32_t copy = 0;
    Cycle latency = 0;
  };

  void send(Sent& sent, int sm, std::uint64_t line, unsigned sectors);

  const timing::MemorySystem& memory_;
  int leader_;
  std::span<SampledRequests> by_sm_;
  std::vector<Sent> sent_;
  /// The latest latency of the leader's own requests, by PC, and the window in which it was seen.
  struct Latency {
    Cycle cycles = 0, window = -1;
  };
  std::vector<Latency> latencies_;
  Cycle any_latency_;
  timing::FineTime now_ = 0, sector_time_;
  timing::ReservationTable sm_port_{now_};
  std::uint64_t copies_ = 0, served_ = 0;
};

}  // namespace hgemmsim::sampling
