#include "sim/sampling/follower_traffic.hpp"

#include <algorithm>
#include <ranges>

#include "sim/sampling/plan.hpp"

namespace hgemmsim::sampling {

using timing::kSectorsPerLine;
using timing::kWholeLine;
using timing::MemoryRequest;

FollowerTraffic::FollowerTraffic(const GpuConfig& gpu, const timing::MemorySystem& memory,
                                 int leader, std::size_t program_size,
                                 std::span<SampledRequests> by_sm)
    : memory_(memory),
      leader_(leader),
      by_sm_(by_sm),
      latencies_(program_size),
      any_latency_(memory.least_round_trip(gpu.clocks.sm_mhz) + 1),
      sector_time_(kSectorBytes / gpu.crossbar.sm_read_bytes_per_cycle) {}

inline void FollowerTraffic::send(Sent& sent, int sm, std::uint64_t line, unsigned sectors) {
  if (!memory_.is_sampled(line)) return;
  std::vector<MemoryRequest>& requests = by_sm_[sm].requests;
  if (sent.sm < 0) {
    sent.sm = sm;
    sent.copy = static_cast<std::uint32_t>(requests.size());
  }
  MemoryRequest& copy = requests.emplace_back(*sent.request);
  copy.line = line;
  copy.sectors = static_cast<timing::SectorMask>(sectors);
  ++served_;
}

void FollowerTraffic::add(MemoryRequest& request, std::span<const int> followers,
                          std::span<const Offset> offsets) {
  Sent& sent = sent_.emplace_back(Sent{&request});
  send(sent, leader_, request.line, request.sectors);
  copies_ += followers.size();
  for (std::size_t i = 0; i < followers.size(); ++i) {
    const std::uint64_t first_sector = request.line * kSectorsPerLine + offsets[i].sectors;
    const std::uint64_t line = first_sector / kSectorsPerLine;
    if (line >= offsets[i].end_line) continue;
    // An offset that is no whole number of lines can move some sectors into the next line.
    const unsigned sectors = unsigned{request.sectors} << first_sector % kSectorsPerLine;
    if ((sectors & kWholeLine) != 0) send(sent, followers[i], line, sectors & kWholeLine);
    if (sectors > kWholeLine) send(sent, followers[i], line + 1, sectors >> kSectorsPerLine);
  }
}

void FollowerTraffic::respond(Cycle window_start) {
  now_ = static_cast<timing::FineTime>(window_start);
  // Going backwards leaves the window's first latency for the requests that precede it.
  for (Sent& sent : std::views::reverse(sent_)) {
    if (sent.sm >= 0) sent.latency = by_sm_[sent.sm].requests[sent.copy].time - sent.request->time;
    if (sent.sm == leader_) latencies_[sent.request->pc] = {sent.latency, window_start};
  }
  for (const Sent& sent : sent_) {
    MemoryRequest& request = *sent.request;
    // A follower's copy may hit where the leader's own lines miss, so it is only the second choice.
    Latency& own = latencies_[request.pc];
    if (sent.sm == leader_) own.cycles = sent.latency;
    const bool takes_own = own.window == window_start || (sent.sm < 0 && own.window >= 0);
    if (takes_own || sent.sm >= 0) any_latency_ = takes_own ? own.cycles : sent.latency;
    request.time += any_latency_;
    if (request.kind != MemoryRequest::Kind::read) continue;
    const timing::FineTime duration = timing::sector_count(request.sectors) * sector_time_;
    // The latency is rounded up, and the port's time is rounded up again.
    request.time = static_cast<Cycle>(
        sm_port_.reserve(static_cast<timing::FineTime>(request.time) - 0.5, duration) + 1);
  }
  sent_.clear();
}

double FollowerTraffic::cost() const {
  return kCostOfCopy * static_cast<double>(copies_) + kCostOfRequest * static_cast<double>(served_);
}

}  // namespace hgemmsim::sampling
