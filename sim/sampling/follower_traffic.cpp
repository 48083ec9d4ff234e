#include "sim/sampling/follower_traffic.hpp"

#include <algorithm>

#include "sim/sampling/plan.hpp"

namespace hgemmsim::sampling {

using timing::kSectorsPerLine;
using timing::kWholeLine;
using timing::MemoryRequest;

FollowerTraffic::FollowerTraffic(const GpuConfig& gpu, const timing::MemorySystem& memory,
                                 int leader, std::size_t program_size, SharedTraffic& shared)
    : memory_(memory),
      shared_(shared),
      leader_(leader),
      channel_loads_(gpu.dram.channels),
      latencies_(program_size),
      min_latency_(memory.least_round_trip(gpu.clocks.sm_mhz) + 1),
      sector_time_(kSectorBytes / gpu.crossbar.sm_read_bytes_per_cycle) {}

[[gnu::always_inline]] inline bool FollowerTraffic::send(const MemoryRequest& request, int sm,
                                                         std::uint64_t line, unsigned sectors) {
  SmRequests& requests = shared_.by_sm[sm];
  ++requests.made;
  const std::uint32_t channel = memory_.channel_of(line);
  ChannelLoad& load = channel_loads_[channel];
  ++(request.kind == MemoryRequest::Kind::read ? load.reads : load.writes);
  if (!memory_.is_sampled(channel)) return false;
  requests.sent.push_back(request.time);
  MemoryRequest& copy = requests.sampled.emplace_back(request);
  copy.line = line;
  copy.sectors = static_cast<timing::SectorMask>(sectors);
  // Followers of one leader stay in step, and must not merge more reads than real SMs would.
  if (copy.merge_tag == 0 && static_cast<double>(mix_bits(line) >> 56) < 256 * shared_.share_apart)
    copy.merge_tag = static_cast<std::uint8_t>(1 + leader_ % (MemoryRequest::kMulticast - 1));
  ++served_;
  return true;
}

void FollowerTraffic::add(MemoryRequest& request, std::span<const int> followers,
                          std::span<const Offset> offsets) {
  sent_.push_back({&request, send(request, leader_, request.line, request.sectors)});
  copies_ += followers.size();
  for (std::size_t i = 0; i < followers.size(); ++i) {
    const std::uint64_t first_sector = request.line * kSectorsPerLine + offsets[i].sectors;
    const std::uint64_t line = first_sector / kSectorsPerLine;
    if (line >= offsets[i].end_line) continue;
    // An offset that is no whole number of lines can move some sectors into the next line.
    const unsigned sectors = unsigned{request.sectors} << first_sector % kSectorsPerLine;
    if ((sectors & kWholeLine) != 0) send(request, followers[i], line, sectors & kWholeLine);
    if (sectors > kWholeLine) send(request, followers[i], line + 1, sectors >> kSectorsPerLine);
  }
}

Cycle FollowerTraffic::borrow_latency(const MemoryRequest& request) {
  const Latency& like = latencies_[request.pc].total != 0 ? latencies_[request.pc] : any_latency_;
  const bool misses = like.total == 0 || (like.in_l2 >= shared_.min_miss_latency &&
                                          request.kind == MemoryRequest::Kind::read);
  if (!misses || shared_.misses.empty()) return std::max(like.total, min_latency_);
  // A tile waits for its slowest line, so the lines that miss must differ as much as real ones do.
  // They differ in DRAM, but share the crossbar's delay.
  const std::uint64_t hash = mix_bits(request.line);
  const Latency& other = shared_.misses[hash % shared_.misses.size()];
  if (like.total == 0) return other.total;
  Cycle in_l2 = other.in_l2;
  // Leaders that wait for one line get it together, which keeps them in step.
  SharedTraffic::Fill& fill = shared_.fills[(hash >> 32) % shared_.fills.size()];
  if (fill.line == request.line && (request.sectors & ~fill.sectors) == 0 &&
      fill.ready > request.time) {
    in_l2 = std::min(fill.ready - request.time, std::max(in_l2, like.in_l2));
  } else {
    fill = {request.line, request.sectors, request.time + in_l2};
  }
  return std::max(like.total - like.in_l2 + in_l2, min_latency_);
}

void FollowerTraffic::respond(Cycle window_start) {
  now_ = static_cast<timing::FineTime>(window_start);
  const SmRequests& own = shared_.by_sm[leader_];
  const auto note_latency = [&](std::size_t served) {
    any_latency_ = latencies_[own.sampled[served].pc] = own.latency(served);
    return any_latency_.total;
  };
  // Going backwards leaves the window's first latencies for the requests that precede them.
  for (std::size_t served = own.sampled.size(); served-- > 0;) note_latency(served);
  for (std::size_t served = 0; const auto& [request, is_served] : sent_) {
    request->time += is_served ? note_latency(served++) : borrow_latency(*request);
    if (request->kind != MemoryRequest::Kind::read) continue;
    const timing::FineTime duration = timing::sector_count(request->sectors) * sector_time_;
    // The latency is rounded up, and the port's time is rounded up again.
    request->time = static_cast<Cycle>(
        sm_port_.reserve(static_cast<timing::FineTime>(request->time) - 0.5, duration) + 1);
  }
  sent_.clear();
}

double FollowerTraffic::cost() const {
  return kCostOfCopy * static_cast<double>(copies_) + kCostOfRequest * static_cast<double>(served_);
}

}  // namespace hgemmsim::sampling
