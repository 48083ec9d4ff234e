#pragma once

#include <cstdint>
#include <vector>

#include "sim/timing/memory/address_map.hpp"
#include "sim/timing/memory/reservation_table.hpp"
#include "sim/timing/statistics.hpp"

namespace hgemmsim::timing {

/// The DRAM channels of one memory partition, with their banks and row buffers. Each channel has a
/// bounded read queue with FR-FCFS scheduling and an open-row policy (tRCD, tRP). Writes are
/// buffered and drained in batches. Groups of channels refresh in rotation (tREFI, tRFC).
class Dram {
 public:
  Dram(const GpuConfig& gpu, int memory_partition, const FineTime& now, Counters& counters);

  /// Converts the DRAM timings to cycles of this SM clock.
  void set_sm_clock(double mhz);

  /// Gives the channels their turns to refresh, as numbers `first` and up of `count` channels that
  /// are spread evenly over the GPU's.
  void spread_refreshes(int first, int count);

  /// `sectors` widened to whole bursts.
  SectorMask whole_bursts(SectorMask sectors) const { return whole_bursts_[sectors]; }

  /// Returns when the data is back at L2.
  FineTime read(const LineHome& line, SectorMask sectors, FineTime time);
  /// Returns when the channel's write queue accepts the write.
  FineTime write(std::size_t channel_index, SectorMask sectors, FineTime time);

  /// Time for which the buses have carried data, averaged over the channels.
  FineTime busy_time() const;

 private:
  static constexpr std::uint64_t kNoRow = ~std::uint64_t{0};
  struct Bank {
    std::uint64_t row = kNoRow, closing_row = kNoRow;
    FineTime opened = 0, last_used = 0, closes = 0;
  };
  struct Channel {
    ReservationTable bus;
    std::vector<Bank> banks;
    /// A ring with the departure time of each slot of the read queue.
    std::vector<FineTime> departures;
    std::size_t oldest = 0;
    FineTime refresh_due = 0, last_busy = 0;
    int refresh_group = 0, gathered_writes = 0;
    bool has_read = false;  ///< Whether the channel has read since its last batch of writes.
    FineTime gathered_time = 0;
    FineTime takes_writes = 0, drained = 0;  ///< When the last two batches of writes end.
  };

  FineTime transfer(Channel& channel, FineTime earliest, FineTime duration) const;
  /// A busy channel postpones a refresh until it is idle, or until the next refresh is due.
  void refresh_before(Channel& channel, FineTime time) const;
  FineTime open_row(Bank& bank, std::uint64_t row, FineTime time);

  const GpuConfig& gpu_;
  Counters& counters_;
  AddressMap map_;
  Interleaving banks_;
  int row_shift_;
  const FineTime* now_;
  std::array<SectorMask, 1 << kSectorsPerLine> whole_bursts_{};
  FineTime sector_time_, latency_, activate_, activate_interval_, precharge_, turnaround_;
  FineTime refresh_interval_, refresh_time_, refresh_quiet_;
  std::vector<Channel> channels_;
  FineTime data_time_ = 0;
};

}  // namespace hgemmsim::timing
