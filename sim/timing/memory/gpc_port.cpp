#include "sim/timing/memory/gpc_port.hpp"

#include <utility>

#include "sim/base/narrow.hpp"

namespace hgemmsim::timing {

GpcPort::GpcPort(const GpuConfig& gpu, int index, std::vector<int> sms, const FineTime& now)
    : gpu_(gpu),
      map_(gpu),
      index_(narrow<std::uint8_t>(index)),
      sms_(std::move(sms)),
      sm_sector_time_(kSectorBytes / gpu.crossbar.sm_read_bytes_per_cycle),
      to_l2_(now),
      from_l2_(now),
      sm_ports_(sms_.size(), ReservationTable(now)),
      l2_requests_(map_.memory_partitions()) {}

void GpcPort::set_sm_clock(double mhz, Cycle least_round_trip) {
  const FineTime l2_cycle = mhz / gpu_.clocks.l2_mhz;
  sector_time_ = kSectorBytes / gpu_.crossbar.gpc_read_bytes_per_cycle * l2_cycle;
  flit_time_ = kSectorBytes / gpu_.crossbar.gpc_write_bytes_per_cycle * l2_cycle;
  least_round_trip_ = least_round_trip;
}

[[gnu::flatten]] void GpcPort::send(std::span<const std::span<MemoryRequest>> by_sm,
                                    Cycle window_start) {
  for (std::vector<L2Request>& l2_requests : l2_requests_) l2_requests.clear();
  sort_by_time_bucket(sent_, [&](auto visit) {
    for (std::size_t sm = 0; sm < sms_.size() && std::cmp_less(sms_[sm], by_sm.size()); ++sm) {
      for (MemoryRequest& request : by_sm[sms_[sm]])
        visit(time_bucket(request.time - window_start),
              Sent{&request, static_cast<std::uint32_t>(sm)});
    }
  });
  const FineTime flit_time = flit_time_ * weight_.value_or(1);
  const FineTime latency = gpu_.crossbar.latency;
  const FineTime spread_step = gpu_.crossbar.latency_spread / 255.0;
  for (Sent& sent : sent_) {
    const MemoryRequest& request = *sent.request;
    const LineHome home = map_.locate(request.line);
    const auto distance = static_cast<int>(mix_bits(request.line << 8 | index_) >> 56);
    const FineTime leaves =
        to_l2_.reserve(static_cast<FineTime>(request.time), request.flits * flit_time);
    sent.memory_partition = home.memory_partition;
    sent.l2_request = l2_requests_[home.memory_partition].size();
    l2_requests_[home.memory_partition].push_back(
        {.home = home,
         .time = leaves + latency + distance * spread_step,
         .kind = request.kind,
         .sectors = request.sectors,
         .flits = request.flits,
         .merge_tag = request.merge_tag,
         .fills_line = request.fills_line,
         .bucket = time_bucket(request.time - window_start),
         .gpc = index_});
  }
}

void GpcPort::deliver() {
  const FineTime sector_time = sector_time_ * weight_.value_or(1);
  FineTime waited = 0;
  int responses = 0;
  for (const Sent& sent : sent_) {
    const L2Request& l2_request = l2_requests_[sent.memory_partition][sent.l2_request];
    const int sectors = sector_count(l2_request.sectors);
    FineTime time = l2_request.time;
    if (weight_) {
      const FineTime ready = l2_request.merged ? time - backlog_ : time;
      sent.request->access = static_cast<std::uint32_t>(
          std::max(0.0, ready - static_cast<FineTime>(sent.request->time)));
    }
    if (l2_request.kind != MemoryRequest::Kind::write && !l2_request.merged) {
      time = from_l2_.reserve(time, sectors * sector_time);
      waited += time - l2_request.time;
      ++responses;
    }
    time = std::max(time + gpu_.crossbar.latency,
                    static_cast<FineTime>(sent.request->time + least_round_trip_));
    if (l2_request.kind == MemoryRequest::Kind::read && !weight_)
      time = sm_ports_[sent.sm].reserve(time, sectors * sm_sector_time_);
    sent.request->time = static_cast<Cycle>(time) + 1;
  }
  backlog_ = waited / std::max(responses, 1);
}

}  // namespace hgemmsim::timing
