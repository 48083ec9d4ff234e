#include "sim/timing/memory/dram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace hgemmsim::timing {

Dram::Dram(const GpuConfig& gpu, int memory_partition, const FineTime& now, Counters& counters)
    : gpu_(gpu),
      counters_(counters),
      map_(gpu),
      banks_(gpu.dram.banks),
      row_shift_(std::countr_zero<unsigned>(gpu.dram.row_bytes / gpu.dram.interleave_bytes)),
      now_(&now) {
  set_sm_clock(gpu.clocks.sm_mhz);
  const int count = gpu.dram.channels / map_.memory_partitions();
  channels_.assign(count, {ReservationTable(now), std::vector<Bank>(gpu.dram.banks),
                           std::vector<FineTime>(gpu.dram.queue)});
  // A reservation table takes host time and memory for each period that a reservation spans.
  constexpr int kMaxPeriods = 256;
  const FineTime usual_reservation =
      std::max({LineGeometry(gpu.cache).sectors() * sector_time_, activate_interval_,
                std::max(refresh_time_, turnaround_) / kMaxPeriods});
  for (Channel& channel : channels_) channel.bus.expect(usual_reservation);
  spread_refreshes(memory_partition * count, gpu.dram.channels);
  const int burst_sectors = divide_up(gpu.dram.burst_bytes, gpu.cache.sector_bytes);
  for (std::size_t sectors = 0; sectors < whole_bursts_.size(); ++sectors) {
    for (int first = 0; first < kSectorsPerLine; first += burst_sectors) {
      const int burst = ((1 << burst_sectors) - 1) << first;
      if ((sectors & burst) != 0) whole_bursts_[sectors] |= burst;
    }
  }
}

void Dram::spread_refreshes(int first, int count) {
  const DramConfig& dram = gpu_.dram;
  const int groups = divide_up(dram.channels, dram.refresh_group);
  for (int number = first; Channel & channel : channels_) {
    const int group = number++ * dram.channels / count / dram.refresh_group;
    channel.refresh_due +=
        refresh_interval_ * (group - std::exchange(channel.refresh_group, group)) / groups;
  }
}

void Dram::set_sm_clock(double mhz) {
  const DramConfig& dram = gpu_.dram;
  const FineTime cycle = mhz / gpu_.clocks.dram_mhz;
  const double channel_bytes_per_cycle = 2.0 * dram.bus_bits / 8 / dram.channels;
  sector_time_ =
      gpu_.cache.sector_bytes / channel_bytes_per_cycle * cycle * (1 + dram.ecc_overhead);
  latency_ = dram.latency * cycle;
  activate_ = dram.activate * cycle;
  activate_interval_ = dram.activate_interval * cycle;
  precharge_ = dram.precharge * cycle;
  refresh_interval_ = dram.refresh_interval * cycle;
  refresh_time_ = dram.refresh_time * cycle;
  refresh_quiet_ = dram.refresh_quiet * cycle;
  turnaround_ = dram.turnaround * cycle;
}

FineTime Dram::read(const LineHome& line, SectorMask sectors, FineTime time) {
  const int count = sector_count(whole_bursts(sectors));
  counters_.dram_read_bytes += std::int64_t{count} * gpu_.cache.sector_bytes;
  data_time_ += count * sector_time_;
  Channel& channel = channels_[line.channel];
  const auto [bank_index, row] = banks_.locate(map_.chunk_of(line) >> row_shift_);
  Bank& bank = channel.banks[bank_index];

  FineTime& departure = channel.departures[channel.oldest];
  if (++channel.oldest == channel.departures.size()) channel.oldest = 0;
  const FineTime duration =
      std::max(count * sector_time_, row == bank.row ? 0 : activate_interval_);
  departure = transfer(channel, open_row(bank, row, std::max(time, departure)), duration);
  channel.has_read = true;
  bank.last_used = std::max(bank.last_used, departure);
  return departure + latency_;
}

[[gnu::noinline]] FineTime Dram::write(std::size_t channel_index, SectorMask sectors,
                                       FineTime time) {
  const FineTime duration = sector_count(whole_bursts(sectors)) * sector_time_;
  counters_.dram_write_bytes += std::int64_t{sector_count(sectors)} * gpu_.cache.sector_bytes;
  data_time_ += duration;
  Channel& channel = channels_[channel_index];
  const FineTime admitted = std::max(time, channel.takes_writes);
  channel.gathered_time += std::max(duration, activate_interval_);
  if (++channel.gathered_writes < gpu_.dram.queue) return admitted;
  channel.takes_writes = channel.drained;
  if (std::exchange(channel.has_read, false)) channel.gathered_time += turnaround_;
  channel.drained = transfer(channel, admitted, channel.gathered_time);
  channel.gathered_writes = 0;
  channel.gathered_time = 0;
  return admitted;
}

FineTime Dram::busy_time() const { return data_time_ / static_cast<double>(channels_.size()); }

FineTime Dram::transfer(Channel& channel, FineTime earliest, FineTime duration) const {
  if (earliest >= channel.refresh_due) refresh_before(channel, earliest);
  const FineTime end = channel.bus.reserve(earliest, duration);
  channel.last_busy = std::max(channel.last_busy, end);
  return end;
}

void Dram::refresh_before(Channel& channel, FineTime time) const {
  const FineTime quiet_from = channel.last_busy + refresh_quiet_;
  const FineTime overdue = std::floor((time - channel.refresh_due) / refresh_interval_);
  if (quiet_from > time && overdue < 1) return;
  if (quiet_from <= time) channel.refresh_due += overdue * refresh_interval_;
  const FineTime start = std::min(std::max(channel.refresh_due, quiet_from), time);
  channel.refresh_due += refresh_interval_;
  const FineTime from = std::max(start, *now_);
  if (const FineTime left = start + refresh_time_ - from; left > 0) channel.bus.reserve(from, left);
}

FineTime Dram::open_row(Bank& bank, std::uint64_t row, FineTime time) {
  // FR-FCFS: a row hit is served before an older request to another row.
  const bool overtakes = row == bank.closing_row && time < bank.closes;
  if (row == bank.row || overtakes) {
    ++counters_.dram_row_hits;
    return overtakes ? time : std::max(time, bank.opened);
  }
  ++counters_.dram_row_misses;
  bank.closes = std::max(time, bank.last_used);
  bank.opened = bank.closes + (bank.row == kNoRow ? 0 : precharge_) + activate_;
  bank.closing_row = bank.row;
  bank.row = row;
  return bank.opened;
}

}  // namespace hgemmsim::timing
