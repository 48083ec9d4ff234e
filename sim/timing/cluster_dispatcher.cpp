#include "sim/timing/cluster_dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/error.hpp"
#include "sim/isa/cluster.hpp"
#include "sim/timing/gpc_layout.hpp"

namespace hgemmsim::timing {

ClusterDispatcher::ClusterDispatcher(const GpuConfig& gpu, const Launch& launch, int blocks_per_sm,
                                     Cycle start)
    : config_(gpu.launch),
      size_(launch.cluster.count()),
      clusters_(cluster_grid(launch).count()),
      port_(config_, start),
      gpcs_(sms_for_clusters(gpu.sm, size_)),
      free_slots_(gpu.sm.count) {
  const auto require = [&](bool holds, const std::string& limit) {
    if (!holds) throw InputError(fmt::format("a cluster has {} blocks, but {}", size_, limit));
  };
  require(gpu.isa.has(Feature::clusters), "isa.features lacks clusters");
  require(std::cmp_less_equal(size_, gpu.cluster.max_blocks),
          fmt::format("cluster.max_blocks allows {}", gpu.cluster.max_blocks));

  const std::size_t largest = std::ranges::max(gpcs_, {}, &std::vector<int>::size).size();
  require(size_ <= largest, fmt::format("sm.count and sm.gpcs give a GPC at most {} SMs", largest));
  for (int slot = 0; slot < blocks_per_sm * gpu.sm.count; ++slot)
    ends_.emplace(start, slot % gpu.sm.count);
}

void ClusterDispatcher::note_end(int sm, Cycle time) {
  if (next_ < clusters_) ends_.emplace(time + config_.block_latency, sm);
}

void ClusterDispatcher::dispatch(Cycle horizon, const Assign& assign) {
  while (next_event() < horizon) {
    const Cycle now = next_event();
    for (; next_event() == now; ends_.pop()) ++free_slots_[ends_.top().second];
    for (std::span<const int> sms; next_ < clusters_ && !(sms = choose_sms()).empty();) {
      for (const int sm : sms) --free_slots_[sm];
      assign(sms, next_++, port_.send(size_, now));
    }
  }
}

std::span<const int> ClusterDispatcher::choose_sms() {
  std::span<const int> best;
  // Free slots on the fullest SM chosen, then in the whole GPC.
  std::pair<int, int> most_room{1, 0};
  for (std::vector<int>& sms : gpcs_) {
    if (sms.size() < size_) continue;
    std::ranges::sort(sms, {}, [&](int sm) { return std::pair{-free_slots_[sm], sm}; });
    std::pair room{free_slots_[sms[size_ - 1]], 0};
    for (const int sm : sms) room.second += free_slots_[sm];
    if (room <= most_room) continue;
    most_room = room;
    best = std::span(sms).first(size_);
  }
  return best;
}

}  // namespace hgemmsim::timing
