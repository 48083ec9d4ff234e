#pragma once

#include <algorithm>
#include <cstdint>
#include <queue>
#include <tuple>
#include <utility>

#include "sim/base/narrow.hpp"
#include "sim/base/numbers.hpp"
#include "sim/timing/dispatch_port.hpp"
#include "sim/timing/gpc_layout.hpp"

namespace hgemmsim::timing {

/// The CTA scheduler. It hands out a grid's blocks in order, each to the SM slot that has been free
/// the longest. The first wave is spread evenly over the SMs, with consecutive blocks in one GPC.
class BlockDispatcher {
 public:
  BlockDispatcher(const GpuConfig& gpu, std::uint64_t blocks, int blocks_per_sm, Cycle start)
      : config_(gpu.launch), blocks_(blocks), port_(config_, start) {
    const int first_wave =
        narrow<int>(std::min<std::uint64_t>(blocks, std::int64_t{blocks_per_sm} * gpu.sm.count));
    const std::vector<int> gpcs = gpc_of_each_sm(gpu.sm);
    const int spares = spare_sms(gpu.sm);
    for (int slot = 0; slot < first_wave; ++slot) {
      const int sm = slot % gpu.sm.count;
      const int turn = sm < spares ? 0 : gpu.sm.gpcs - gpcs[sm];
      slots_.emplace(start, slot / gpu.sm.count * (gpu.sm.gpcs + 1) + turn, sm);
    }
  }

  /// Deals to `sms` SMs in the order of their numbers.
  BlockDispatcher(const LaunchConfig& config, std::uint64_t blocks, int sms, int blocks_per_sm,
                  Cycle start)
      : config_(config), blocks_(blocks), port_(config_, start) {
    for (int slot = 0; slot < sms * blocks_per_sm && std::cmp_less(slot, blocks); ++slot)
      slots_.emplace(start, slot / sms, slot % sms);
  }

  void note_end(int sm, Cycle time) {
    if (next_ < blocks_) slots_.emplace(time + config_.block_latency, 0, sm);
  }

  /// Calls `assign(sm, block, arrival)` for each slot that is free before `horizon`. Every block
  /// that frees a slot before `horizon` must have been passed to note_end().
  template <class Assign>
  void dispatch(Cycle horizon, Assign assign) {
    for (; next_event() < horizon; slots_.pop()) {
      const auto [free, round, sm] = slots_.top();
      assign(sm, next_++, port_.send(1, free));
    }
  }

  Cycle next_event() const {
    return next_ == blocks_ || slots_.empty() ? kNever : std::get<0>(slots_.top());
  }

 private:
  /// The cycle from which a slot is free, its priority among slots of that cycle, and its SM.
  using Slot = std::tuple<Cycle, int, int>;

  LaunchConfig config_;
  std::uint64_t blocks_, next_ = 0;
  DispatchPort port_;
  std::priority_queue<Slot, std::vector<Slot>, std::greater<>> slots_;
};

}  // namespace hgemmsim::timing
