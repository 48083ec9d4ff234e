#include "sim/timing/memory/memory_system.hpp"

#include <numeric>
#include <utility>

#include "sim/timing/gpc_layout.hpp"
#include "sim/timing/host_tuning.hpp"

namespace hgemmsim::timing {

MemorySystem::MemorySystem(const GpuConfig& gpu) : gpu_(gpu), map_(gpu) {
  if (PageTable::is_needed(gpu)) pages_.emplace(gpu);
  for (std::vector<int>& sms : sms_by_gpc(gpu.sm))
    gpcs_.emplace_back(gpu, gpcs_.size(), std::move(sms), now_, pages_ ? &*pages_ : nullptr);
  for (int memory_partition = 0; memory_partition < map_.memory_partitions(); ++memory_partition)
    memory_partitions_.emplace_back(gpu, memory_partition, now_);
  set_sm_clock(gpu.clocks.sm_mhz);
  clear_sample();
}

void MemorySystem::set_sample(int partitions, double l2_read_share) {
  const int all = map_.memory_partitions();
  const int channels = gpu_.dram.channels / all;
  sampled_channels_.assign(gpu_.dram.channels, 0);
  in_use_.clear();
  // Rows a power of two apart load channels a power of two apart alike, so the step avoids that.
  int step = all / partitions;
  while (std::gcd(step, all) > 1) ++step;
  for (int i = 0; i < partitions; ++i) {
    const int index = i * step % all;
    in_use_.push_back(&memory_partitions_[index]);
    std::fill_n(sampled_channels_.begin() + std::ptrdiff_t{index} * channels, channels, 1);
    in_use_.back()->l2().set_read_share(l2_read_share);
    in_use_.back()->l2().dram().spread_refreshes(i * channels, partitions * channels);
  }
  for (GpcPort& gpc : gpcs_) gpc.set_request_weight(static_cast<double>(all) / partitions);
}

void MemorySystem::clear_sample() {
  set_sample(map_.memory_partitions(), 1);
  for (GpcPort& gpc : gpcs_) gpc.set_request_weight(std::nullopt);
}

void MemorySystem::invalidate() {
  for (MemoryPartition& memory_partition : memory_partitions_) memory_partition.l2().invalidate();
}

void MemorySystem::set_sm_clock(double mhz) {
  if (std::exchange(mhz_, mhz) == mhz) return;
  for (GpcPort& gpc : gpcs_) gpc.set_sm_clock(mhz, least_round_trip(mhz));
  for (MemoryPartition& memory_partition : memory_partitions_)
    memory_partition.l2().set_sm_clock(mhz);
}

Cycle MemorySystem::least_round_trip(double mhz) const {
  return static_cast<Cycle>(2 * gpu_.crossbar.latency + gpu_.l2.latency * mhz / gpu_.clocks.l2_mhz);
}

void MemorySystem::serve(std::span<const std::span<MemoryRequest>> by_sm, Cycle window_start,
                         ThreadTeam& team) {
  // Fewer requests than this are served sooner than the threads can synchronise.
  constexpr std::size_t kWorthSharing = 300;
  std::size_t requests = 0;
  for (const std::span<MemoryRequest>& some : by_sm) requests += some.size();
  if (requests == 0) return;
  now_ = static_cast<FineTime>(window_start);
  if (remote_.is_used()) by_sm = remote_.serve(by_sm, mhz_, least_round_trip(mhz_));
  if (pages_) pages_->place_new_pages(by_sm);
  const auto for_each = [&](auto& units, auto work) {
    if (requests < kWorthSharing) return void(std::ranges::for_each(units, work));
    team.run(static_cast<int>(units.size()), [&](int unit, int /*member*/) { work(units[unit]); });
  };
  for_each(gpcs_, [&](GpcPort& gpc) { call_optimised([&] { gpc.send(by_sm, window_start); }); });
  for_each(in_use_, [&](MemoryPartition* memory_partition) {
    call_optimised([&] { memory_partition->serve(gpcs_); });
  });
  for_each(gpcs_, [](GpcPort& gpc) { call_optimised([&] { gpc.deliver(); }); });
  if (remote_.is_used()) remote_.return_local_responses();
}

void MemorySystem::prefetch(std::uint64_t address, std::uint64_t bytes, Cycle time) {
  now_ = static_cast<FineTime>(time);
  const LineGeometry geometry(gpu_.cache);
  for (std::uint64_t line = geometry.line_of(address); geometry.address_of(line) < address + bytes;
       ++line) {
    const LineHome home = map_.locate(line);
    L2Cache& l2 = memory_partitions_[home.memory_partition].l2();
    const L2Cache::Target target = l2.find(home);
    l2.read(l2.home_of(target), target, geometry.whole_line(), now_);
  }
}

MemorySystem::Activity MemorySystem::Activity::since(const Activity& earlier) const {
  Activity added{counters,
                 crossbar - earlier.crossbar,
                 crossbar_writes - earlier.crossbar_writes,
                 l2 - earlier.l2,
                 l2_link - earlier.l2_link,
                 chiplet_link - earlier.chiplet_link,
                 dram - earlier.dram,
                 remote_link - earlier.remote_link,
                 written_sectors - earlier.written_sectors,
                 dirtied_sectors - earlier.dirtied_sectors};
#define HGEMMSIM_COUNTER(name, unit, nsight_metric, meaning) \
  added.counters.name -= earlier.counters.name;
#include "sim/timing/counters.def"
#undef HGEMMSIM_COUNTER
  return added;
}

MemorySystem::Activity MemorySystem::activity() const {
  Activity total{.counters = remote_.counters(), .remote_link = remote_.busy_time()};
  const auto gpcs = static_cast<double>(gpcs_.size());
  for (const GpcPort& gpc : gpcs_) {
    total.counters += gpc.counters();
    total.crossbar += gpc.read_time() / gpcs;
    total.crossbar_writes += gpc.write_time() / gpcs;
  }
  const auto partitions = static_cast<double>(memory_partitions_.size());
  for (const MemoryPartition& memory_partition : memory_partitions_) {
    const L2Cache& l2 = memory_partition.l2();
    total.counters += memory_partition.counters();
    total.written_sectors += memory_partition.written_sectors();
    total.dirtied_sectors += l2.dirtied_sectors();
    total.l2 += l2.busy_time() / partitions;
    total.l2_link += l2.partition_link_time() / partitions;
    total.chiplet_link += l2.chiplet_link_time() / partitions;
    total.dram += l2.dram().busy_time() / partitions;
  }
  return total;
}

}  // namespace hgemmsim::timing
