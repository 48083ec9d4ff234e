#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/timing/memory/l2_request.hpp"
#include "sim/timing/memory/page_table.hpp"
#include "sim/timing/memory/tlb.hpp"

namespace hgemmsim::timing {

/// A GPC's share of the crossbar: its port to L2, the ports into its SMs, and their TLBs.
class alignas(64) GpcPort {
 public:
  /// `pages` is null if no page is placed.
  GpcPort(const GpuConfig& gpu, int index, std::vector<int> sms, const FineTime& now,
          const PageTable* pages);

  void set_sm_clock(double mhz, Cycle least_round_trip);
  /// In a sample, each request stands for `weight` on the port, and passes no SM's port.
  void set_request_weight(std::optional<double> weight) { weight_ = weight; }

  /// Carries the requests of this GPC's SMs to the memory partitions.
  void send(std::span<const std::span<MemoryRequest>> by_sm, Cycle window_start);
  std::span<L2Request> l2_requests(int memory_partition) { return l2_requests_[memory_partition]; }
  /// Carries the responses back, and sets each request's time to the arrival of its response.
  void deliver();

  /// The L2 partition that this GPC is attached to.
  int l2_partition() const { return l2_partition_; }
  FineTime read_time() const { return from_l2_.reserved(); }
  FineTime write_time() const { return to_l2_.reserved(); }
  Counters counters() const { return tlbs_ ? tlbs_->counters() : Counters{}; }

 private:
  struct Sent {
    MemoryRequest* request;
    std::uint32_t l2_request;
    std::uint16_t memory_partition;
    std::uint16_t sm;  ///< The index of the SM within this GPC.
    FineTime arrives;  ///< When the response reaches the SM's port.
  };

  const GpuConfig& gpu_;
  AddressMap map_;
  std::uint8_t index_;
  int l2_partition_;
  std::vector<int> sms_;
  const PageTable* pages_;
  std::optional<TlbHierarchy> tlbs_;
  FineTime sm_sector_time_, sector_time_ = 0, flit_time_ = 0, zero_sector_time_ = 0;
  Cycle least_round_trip_ = 0;
  std::optional<double> weight_;
  ReservationTable to_l2_, from_l2_;
  ReservationTable zeros_;  ///< The few slices from which this GPC's TMA units read zeros.
  std::vector<ReservationTable> sm_ports_;
  std::vector<Sent> sent_storage_;
  std::span<Sent> sent_;  ///< This window's requests, in time order.
  std::vector<std::vector<L2Request>> l2_requests_;
};

}  // namespace hgemmsim::timing
