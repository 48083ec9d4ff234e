#include "sim/timing/sm/sub_core.hpp"

#include <utility>

#include "sim/base/narrow.hpp"

namespace hgemmsim::timing {

SubCore::SubCore(const SmConfig& config, int index)
    : banks_(config.register_banks),
      read_window_(config.register_read_window),
      scheduler_(make_warp_scheduler(config)),
      always_ask_(scheduler_->may_leave_cycles_unused()),
      warps_(config.max_warps / config.sub_cores) {
  for (std::size_t slot = 0; slot < warps_.size(); ++slot) {
    warps_[slot].sub_core = narrow<std::uint8_t>(index);
    warps_[slot].slot = narrow<std::uint8_t>(slot);
  }
}

Warp& SubCore::add_warp(Cycle start, WarpAge age) {
  Warp& warp = *std::find_if(warps_.begin(), warps_.end(),
                             [](const Warp& slot) { return slot.state == Warp::State::free; });
  residency_.enter(start);
  scheduler_->on_start(warp.slot, age);
  return warp;
}

void SubCore::remove_warp(Warp& warp, Cycle end) {
  warp.state = Warp::State::free;
  residency_.leave(end);
}

Warp* SubCore::issue(Cycle now, Workspace& workspace) {
  wheel_used_ &= ~(std::uint64_t{1} << bucket(now));
  const WarpSet woken = std::exchange(wheel_[bucket(now)], 0);
  Warp* chosen = can_issue_unopposed(woken, now) ? &warps_[std::countr_zero(woken)]
                                                 : choose(woken, now, workspace);
  if (chosen != nullptr) occupy(*chosen, now);
  next_event_ = find_next_event(now);
  return chosen;
}

bool SubCore::can_issue_unopposed(WarpSet woken, Cycle now) const {
  if (woken == 0 || ((woken & (woken - 1)) | wanted_ports_) != 0 || always_ask_) return false;
  const Warp& warp = warps_[std::countr_zero(woken)];
  return std::max({warp.charged, ports_[warp.port].opens(), dispatch_.opens()}) <= now;
}

Warp* SubCore::choose(WarpSet woken, Cycle now, Workspace& workspace) {
  admit(woken, now);
  const WarpSet eligible = now < dispatch_.opens() ? 0 : eligible_warps(now);
  if (eligible == 0) return nullptr;
  const int slot = (eligible & (eligible - 1)) != 0 || always_ask_
                       ? scheduler_->pick(eligible, last_slot_, last_yielded_)
                       : std::countr_zero(eligible);
  if (slot == WarpScheduler::kNone) return nullptr;
  Warp& warp = warps_[slot];
  ready_for_[warp.port] &= ~(WarpSet{1} << slot);
  wanted_ports_ &= ~(std::uint32_t{ready_for_[warp.port] == 0} << warp.port);
  charge_competition(warp, now, workspace);
  return &warp;
}

void SubCore::open_memory_queue(Cycle now) {
  ports_[Operation::kMemoryPort].open(now + 1);
  if (ready_for_[Operation::kMemoryPort] != 0) next_event_ = std::min(next_event_, now + 1);
}

void SubCore::admit(WarpSet woken, Cycle now) {
  for_each_bit(woken, [&](int slot) {
    Warp& warp = warps_[slot];
    if (warp.charged > now) return wake(warp, now);
    const int port = warp.port;
    ready_for_[port] |= WarpSet{1} << slot;
    wanted_ports_ |= 1U << port;
    warp.pipe_closed = ports_[port].closed_before(now);
    warp.dispatch_closed = dispatch_.closed_before(now);
  });
}

WarpSet SubCore::eligible_warps(Cycle now) const {
  WarpSet eligible = 0;
  for_each_bit(wanted_ports_,
               [&](int port) { eligible |= ports_[port].opens() <= now ? ready_for_[port] : 0; });
  return eligible;
}

void SubCore::charge_competition(Warp& warp, Cycle now, Workspace& workspace) const {
  const Cycle lost = now - warp.charged;
  const Operation& operation = *warp.operation;
  const Cycle to_pipe = ports_[operation.port].closed_before(now) - warp.pipe_closed;
  const Cycle to_dispatch =
      std::min(lost - to_pipe, dispatch_.closed_before(now) - warp.dispatch_closed);
  const std::uint32_t pc = warp.buffer.front().pc;
  auto& cycles = workspace.instructions[pc].warp_cycles;
  cycles[static_cast<int>(operation.throttle)] += to_pipe;
  cycles[static_cast<int>(Stall::dispatch_stall)] += to_dispatch;
  cycles[static_cast<int>(Stall::not_selected)] += lost - to_pipe - to_dispatch;
  if (warp.observer == nullptr) return;
  const Cycle open = warp.charged + to_pipe;
  warp.tell(pc, operation.throttle, warp.charged, open);
  warp.tell(pc, Stall::dispatch_stall, open, open + to_dispatch);
  warp.tell(pc, Stall::not_selected, open + to_dispatch, now);
}

void SubCore::occupy(Warp& warp, Cycle now) {
  const Operation& operation = *warp.operation;
  const Step& step = warp.buffer.front();
  const bool follows_on = warp.slot == last_slot_ && step.pc == warp.last_pc + 1;
  if (warp.observer != nullptr) [[unlikely]] {
    warp.tell(step.pc, Stall::selected, now, now + 1);
    if (operation.port != Operation::kMemoryPort)
      warp.tell(step.pc, Activity::pipe, now, now + Cycle{operation.occupancy} * step.wavefronts);
  }
  warp.charged = now + 1;
  last_slot_ = warp.slot;
  last_yielded_ = operation.control.yield;

  const BankReads& reads = follows_on ? operation.reads_after_reuse : operation.reads;
  const auto read_from = [&](int banks) {
    Cycle last = 0;
    for (int bank = 0; bank < banks; ++bank) {
      bank_free_[bank] = std::max(bank_free_[bank], now) + reads[bank];
      last = std::max(last, bank_free_[bank]);
    }
    return last;
  };
  // The usual count, as a constant, unrolls.
  const Cycle all_read = banks_ == 2 ? read_from(2) : read_from(banks_);
  // The load-store unit takes its operands when it can, so only later instructions wait for them.
  if (operation.port == Operation::kMemoryPort) return;
  ports_[operation.port].close(now + 1, now + Cycle{operation.occupancy} * step.wavefronts);
  const Cycle held = std::max<Cycle>(all_read - read_window_ - now, operation.holds_dispatch);
  if (held > 0) dispatch_.close(now + 1, now + 1 + held);
}

Cycle SubCore::find_next_event(Cycle now) const {
  Cycle next = kNever;
  for_each_bit(wanted_ports_, [&](int port) { next = std::min(next, ports_[port].opens()); });
  next = std::max({next, dispatch_.opens(), now + 1});
  if (wheel_used_ == 0) return next;
  return std::min(next, now + 1 + std::countr_zero(std::rotr(wheel_used_, bucket(now + 1))));
}

}  // namespace hgemmsim::timing
