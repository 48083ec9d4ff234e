#include "sim/timing/memory/remote_memory.hpp"

#include <algorithm>

namespace hgemmsim::timing {

RemoteMemory::RemoteMemory(const GpuConfig& gpu, const FineTime& now)
    : geometry_(gpu.cache),
      links_{{{gpu.host.access_latency_ns, gpu.host.to_device_gb_per_s,
               gpu.host.from_device_gb_per_s, ReservationTable(now), ReservationTable(now)},
              {gpu.peer.access_latency_ns, gpu.peer.gb_per_s, gpu.peer.gb_per_s,
               ReservationTable(now), ReservationTable(now)}}} {}

const RemoteRange* RemoteMemory::range_of(const MemoryRequest& request) const {
  const std::uint64_t address = geometry_.address_of(request.line);
  const auto range = std::ranges::upper_bound(ranges_, address, {}, &RemoteRange::end);
  return range != ranges_.end() && range->begin <= address && !request.reads_zeros ? &*range
                                                                                   : nullptr;
}

std::span<const std::span<MemoryRequest>> RemoteMemory::serve(
    std::span<const std::span<MemoryRequest>> by_sm, double sm_mhz, Cycle min_round_trip) {
  const double cycles_per_ns = sm_mhz / 1000;
  std::size_t all = 0;
  for (const std::span<MemoryRequest>& requests : by_sm) all += requests.size();
  local_.clear();
  local_.reserve(all);  // The spans point into it.
  originals_.clear();
  local_by_sm_.clear();
  for (const std::span<MemoryRequest>& requests : by_sm) {
    const std::size_t first = local_.size();
    for (MemoryRequest& request : requests) {
      const RemoteRange* range = range_of(request);
      if (range == nullptr) {
        local_.push_back(request);
        originals_.push_back(&request);
        continue;
      }
      Link& link = links_[static_cast<int>(range->link)];
      counters_.remote_sectors += sector_count(request.sectors);
      const double bytes = sector_count(request.sectors) * geometry_.sector_bytes();
      auto time = static_cast<FineTime>(request.time);
      if (request.kind != MemoryRequest::Kind::read)
        time = link.out.reserve(time, bytes / link.out_gb_per_s * cycles_per_ns);
      if (request.kind == MemoryRequest::Kind::read || request.kind == MemoryRequest::Kind::atomic)
        time = link.in.reserve(time, bytes / link.in_gb_per_s * cycles_per_ns);
      request.time = std::max(static_cast<Cycle>(time + link.latency_ns * cycles_per_ns),
                              request.time + min_round_trip) +
                     1;
    }
    local_by_sm_.push_back(std::span(local_).subspan(first));
  }
  return local_by_sm_;
}

void RemoteMemory::return_local_responses() {
  for (std::size_t i = 0; i < local_.size(); ++i) *originals_[i] = local_[i];
}

FineTime RemoteMemory::busy_time() const {
  FineTime most = 0;
  for (const Link& link : links_) most = std::max({most, link.in.reserved(), link.out.reserved()});
  return most;
}

}  // namespace hgemmsim::timing
