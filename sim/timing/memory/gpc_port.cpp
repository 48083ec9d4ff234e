#include "sim/timing/memory/gpc_port.hpp"

#include <utility>

#include "sim/base/narrow.hpp"

namespace hgemmsim::timing {

GpcPort::GpcPort(const GpuConfig& gpu, int index, std::vector<int> sms, const FineTime& now,
                 const PageTable* pages)
    : gpu_(gpu),
      map_(gpu),
      index_(narrow<std::uint8_t>(index)),
      l2_partition_(index % gpu.l2.partitions),
      sms_(std::move(sms)),
      pages_(pages),
      sm_sector_time_(gpu.cache.sector_bytes / gpu.crossbar.sm_read_bytes_per_cycle),
      to_l2_(now),
      from_l2_(now),
      zeros_(now),
      sm_ports_(sms_.size(), ReservationTable(now)),
      l2_requests_(map_.memory_partitions()) {
  if (gpu.tlb.enabled) tlbs_.emplace(gpu, sms_.size());
}

void GpcPort::set_sm_clock(double mhz, Cycle least_round_trip) {
  const FineTime l2_cycle = mhz / gpu_.clocks.l2_mhz;
  sector_time_ = gpu_.cache.sector_bytes / gpu_.crossbar.gpc_read_bytes_per_cycle * l2_cycle;
  flit_time_ = kFlitBytes / gpu_.crossbar.gpc_write_bytes_per_cycle * l2_cycle;
  zero_sector_time_ = gpu_.cache.sector_bytes / gpu_.tma.zero_bytes_per_cycle * l2_cycle;
  least_round_trip_ = least_round_trip;
}

void GpcPort::send(std::span<const std::span<MemoryRequest>> by_sm, Cycle window_start) {
  for (std::vector<L2Request>& l2_requests : l2_requests_) l2_requests.clear();
  const auto requests_of = [&](std::size_t sm) {
    return std::cmp_less(sms_[sm], by_sm.size()) ? by_sm[sms_[sm]] : std::span<MemoryRequest>();
  };
  for (std::size_t sm = 0; tlbs_ && sm < sms_.size(); ++sm) tlbs_->translate(sm, requests_of(sm));
  BucketSort sort;
  for (std::size_t sm = 0; sm < sms_.size(); ++sm) {
    for (const MemoryRequest& request : requests_of(sm))
      sort.count(time_bucket(request.time - window_start));
  }
  sent_ = first_elements(sent_storage_, sort.start());
  for (std::size_t sm = 0; sm < sms_.size(); ++sm) {
    const auto index = narrow<std::uint16_t>(sm);
    for (MemoryRequest& request : requests_of(sm)) {
      Sent& sent = sent_[sort.position(time_bucket(request.time - window_start))];
      sent.request = &request;
      sent.sm = index;
    }
  }
  const AddressMap map = map_;  // A local copy stays in registers.
  const FineTime flit_time = flit_time_ * weight_.value_or(1);
  const FineTime latency = gpu_.crossbar.latency;
  const FineTime spread_step = gpu_.crossbar.latency_spread / 255.0;
  for (Sent& sent : sent_) {
    const MemoryRequest& request = *sent.request;
    const LineHome home = map.locate(request.line);
    const auto distance = static_cast<int>(mix_bits(request.line << 8 | index_) >> 56);
    // A read is only a header, which travels beside the data of writes.
    auto leaves = static_cast<FineTime>(request.time);
    if (request.kind != MemoryRequest::Kind::read)
      leaves = to_l2_.reserve(leaves, request.flits * flit_time);
    std::vector<L2Request>& queue = l2_requests_[home.memory_partition];
    sent.memory_partition = static_cast<std::uint16_t>(home.memory_partition);
    sent.l2_request = static_cast<std::uint32_t>(queue.size());
    L2Request& l2_request = queue.emplace_back();
    l2_request.home = home;
    l2_request.time = leaves + latency + distance * spread_step;
    l2_request.kind = request.kind;
    l2_request.sectors = request.sectors;
    l2_request.flits = request.flits;
    l2_request.merge_tag = request.merge_tag;
    l2_request.fills_line = request.fills_line;
    l2_request.bucket = time_bucket(request.time - window_start);
    l2_request.gpc = index_;
    l2_request.reads_zeros = request.reads_zeros;
    l2_request.is_sparse = request.is_sparse;
    l2_request.sm = static_cast<std::uint8_t>(sent.sm);
  }
  if (pages_ == nullptr) return;
  for (const Sent& sent : sent_)
    pages_->move_to_page(sent.request->line,
                         l2_requests_[sent.memory_partition][sent.l2_request].home);
}

void GpcPort::deliver() {
  const FineTime sector_time = sector_time_ * weight_.value_or(1);
  const double multicast_sectors = gpu_.crossbar.multicast_bytes / gpu_.cache.sector_bytes;
  const FineTime latency = gpu_.crossbar.latency;
  for (Sent& sent : sent_) {
    const L2Request& l2_request = l2_requests_[sent.memory_partition][sent.l2_request];
    const int sectors = sector_count(l2_request.sectors);
    FineTime time = l2_request.time;
    if (weight_) {
      sent.request->access = static_cast<std::uint32_t>(
          std::max(0.0, time - static_cast<FineTime>(sent.request->time)));
    }
    const bool has_data = l2_request.kind == MemoryRequest::Kind::read ||
                          l2_request.kind == MemoryRequest::Kind::atomic;
    if (l2_request.reads_zeros) [[unlikely]] {
      const double sharers =
          l2_request.merge_tag == MemoryRequest::kMulticast ? 1 : gpu_.tma.zero_sharers;
      time = zeros_.reserve(time, sectors * zero_sector_time_ * weight_.value_or(1) / sharers);
    } else if (has_data) {
      time =
          from_l2_.reserve(time, (l2_request.merged ? multicast_sectors : sectors) * sector_time);
    }
    sent.arrives =
        std::max(time + latency, static_cast<FineTime>(sent.request->time + least_round_trip_));
    sm_ports_[sent.sm].prefetch(sent.arrives);
  }
  for (const Sent& sent : sent_) {
    MemoryRequest& request = *sent.request;
    FineTime time = sent.arrives;
    if (request.kind == MemoryRequest::Kind::read && !weight_)
      time = sm_ports_[sent.sm].reserve(time, sector_count(request.sectors) * sm_sector_time_);
    request.time = static_cast<Cycle>(time) + 1;
  }
}

}  // namespace hgemmsim::timing
