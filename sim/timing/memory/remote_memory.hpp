#pragma once

#include <array>
#include <span>
#include <vector>

#include "sim/timing/memory/request.hpp"
#include "sim/timing/memory/reservation_table.hpp"
#include "sim/timing/remote_range.hpp"
#include "sim/timing/statistics.hpp"

namespace hgemmsim::timing {

/// Memory in another GPU or on the host. A request for it bypasses this GPU's L2, and takes a fixed
/// round trip plus its data's turn on the link. The far memory's own load is not modelled.
class RemoteMemory {
 public:
  RemoteMemory(const GpuConfig& gpu, const FineTime& now);

  /// The ranges must be sorted, and must not overlap.
  void set_ranges(std::vector<RemoteRange> ranges) { ranges_ = std::move(ranges); }
  bool is_used() const { return !ranges_.empty(); }

  /// Serves the remote ones among each SM's requests, and returns copies of the others. No response
  /// takes less than `min_round_trip`.
  std::span<const std::span<MemoryRequest>> serve(std::span<const std::span<MemoryRequest>> by_sm,
                                                  double sm_mhz, Cycle min_round_trip);
  /// Passes the responses to those copies on to the requests themselves.
  void return_local_responses();

  const Counters& counters() const { return counters_; }
  /// The time for which the busiest direction of a link has carried data.
  FineTime busy_time() const;

 private:
  struct Link {
    double latency_ns, in_gb_per_s, out_gb_per_s;
    ReservationTable in, out;
  };

  const RemoteRange* range_of(const MemoryRequest& request) const;

  LineGeometry geometry_;
  std::array<Link, 2> links_;  ///< By RemoteRange::Link.
  std::vector<RemoteRange> ranges_;
  std::vector<MemoryRequest> local_;
  std::vector<MemoryRequest*> originals_;
  std::vector<std::span<MemoryRequest>> local_by_sm_;
  Counters counters_;
};

}  // namespace hgemmsim::timing
