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

void FollowerTraffic::send(const MemoryRequest& request, const Copy& copy) {
  SmRequests& requests = shared_.by_sm[copy.sm];
  requests.sent.push_back(request.time);
  MemoryRequest& sent = requests.sampled.emplace_back(request);
  sent.line = copy.line;
  sent.sectors = static_cast<timing::SectorMask>(copy.sectors);
  // Followers of one leader stay in step, and must not merge more reads than real SMs would.
  if (sent.merge_tag == 0 &&
      static_cast<double>(mix_bits(copy.line) >> 56) < 256 * shared_.share_apart)
    sent.merge_tag = static_cast<std::uint8_t>(1 + leader_ % (MemoryRequest::kMulticast - 1));
}

void FollowerTraffic::add(MemoryRequest& request, std::span<const int> followers,
                          std::span<const Offset> offsets) {
  // The host cannot predict which copies are sampled, so they are first listed without a branch.
  to_serve_.resize(std::max(to_serve_.size(), 2 * followers.size() + 1));
  Copy* const first = to_serve_.data();
  Copy* end = first;
  SmRequests* const by_sm = shared_.by_sm.data();
  ChannelLoad* const loads = channel_loads_.data();
  const auto load =
      request.kind == MemoryRequest::Kind::read ? &ChannelLoad::reads : &ChannelLoad::writes;
  const timing::AddressMap map = memory_.address_map();
  const auto list = [&](Copy copy) {
    const std::uint32_t channel = map.channel_of(copy.line);
    ++by_sm[copy.sm].made;
    ++(loads[channel].*load);
    *end = copy;
    end += memory_.is_sampled(channel) ? 1 : 0;
  };

  list({request.line, leader_, request.sectors});
  sent_.push_back({&request, end != first});
  const std::uint64_t leader_sector = request.line * kSectorsPerLine;
  const unsigned leader_sectors = request.sectors;
  for (std::size_t i = 0; i < followers.size(); ++i) {
    if (request.reads_zeros) {
      list({request.line, followers[i], leader_sectors});
      continue;
    }
    const std::uint64_t first_sector = leader_sector + offsets[i].sectors;
    const std::uint64_t line = first_sector / kSectorsPerLine;
    if (line >= offsets[i].end_line) continue;
    // An offset that is no whole number of lines can move some sectors into the next line.
    const unsigned sectors = leader_sectors << first_sector % kSectorsPerLine;
    if ((sectors & kWholeLine) != 0) list({line, followers[i], sectors & kWholeLine});
    if (sectors > kWholeLine) list({line + 1, followers[i], sectors >> kSectorsPerLine});
  }

  for (const Copy& copy : std::span(first, end)) send(request, copy);
  copies_ += followers.size();
  served_ += end - first;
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
