#include "sim/timing/sm/tensor_queue.hpp"

#include <algorithm>

namespace hgemmsim::timing {

// The sums of tcgen05 lie in tensor memory, so loads need not share the register file with them.
TensorQueue::TensorQueue(const GpuConfig& gpu, bool for_tcgen05)
    : config_(gpu.wgmma),
      load_interval_(for_tcgen05 ? 1 : gpu.wgmma.load_interval),
      done_(for_tcgen05 ? gpu.tcgen05.queue : gpu.wgmma.queue) {}

Cycle TensorQueue::add(const ProductCost& cost, Cycle now) {
  cost_ = cost;
  free_ = std::max(free_ + cost.cycles, now + cost.cycles_alone);
  done_[oldest_] = free_;
  oldest_ = (oldest_ + 1) % done_.size();
  return done_[oldest_];
}

Cycle TensorQueue::admitted() const {
  const auto window = static_cast<std::size_t>(config_.window);
  if (window >= done_.size()) return 0;
  return done_[(oldest_ + done_.size() - window) % done_.size()] + config_.latency;
}

Cycle TensorQueue::register_turn(const Operation& operation, Cycle now) {
  if (!cost_.has_word_sums) return now;
  if (operation.holds_dispatch > 0) {
    const Cycle in_step = since_step_began(now);
    return in_step < config_.step_gap ? now : now - in_step + cost_.step_cycles;
  }
  // Two instructions share a turn if they read different banks.
  if (now <= turn_ + 1 && (operation.read_banks & banks_in_turn_) == 0) {
    banks_in_turn_ = ~0U;
    return now;
  }
  banks_in_turn_ = operation.read_banks;
  return turn_ = round_up<Cycle>(now, config_.register_interval);
}

Cycle TensorQueue::pass_banks(int wavefronts, bool writes_registers, Cycle now) const {
  // Even a product that could keep the banks busy leaves them a cycle in each step.
  const Cycle step = cost_.step_cycles;
  const Cycle gap = std::max<Cycle>(step - cost_.step_bank_cycles, 1);
  const Cycle held = step - gap;
  const Cycle at_load_rate = Cycle{wavefronts} * load_interval_ * gap / step;
  const Cycle in_step = since_step_began(now);
  const Cycle in_gaps = std::max<Cycle>(in_step - held, 0) +
                        std::max<Cycle>(wavefronts, writes_registers ? at_load_rate : 0);
  return std::min(now - in_step + in_gaps + divide_up(in_gaps, gap) * held, free_ + wavefronts);
}

}  // namespace hgemmsim::timing
