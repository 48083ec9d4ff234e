#include "sim/timing/sm/sub_core.hpp"

#include <span>
#include <utility>

#include "sim/base/narrow.hpp"

namespace hgemmsim::timing {

SubCore::SubCore(const SmConfig& config, int index, TensorQueue& wgmma)
    : banks_(config.register_banks),
      read_window_(config.register_read_window),
      issue_width_(config.issue_width),
      wgmma_(&wgmma),
      scheduler_(make_warp_scheduler(config)),
      warps_(config.max_warps / config.sub_cores) {
  always_ask_ = scheduler_->may_leave_cycles_unused();
  for (std::size_t slot = 0; slot < warps_.size(); ++slot) {
    warps_[slot].sub_core = narrow<std::uint8_t>(index);
    warps_[slot].slot = narrow<std::uint8_t>(slot);
  }
}

Warp& SubCore::add_warp(Cycle start, WarpAge age) {
  Warp& warp = *std::find_if(warps_.begin(), warps_.end(),
                             [](const Warp& slot) { return slot.state == Warp::State::free; });
  used_slots_ = std::max<std::size_t>(used_slots_, warp.slot + 1);
  residency_.enter(start);
  scheduler_->on_start(warp.slot, age);
  return warp;
}

void SubCore::remove_warp(Warp& warp, Cycle end) {
  warp.state = Warp::State::free;
  residency_.leave(end);
}

Cycle SubCore::next_busy_cycle(Cycle from) const {
  Cycle next = next_event_;
  for (std::size_t slot = 0; slot < used_slots_ && next > from; ++slot) {
    const Warp& warp = warps_[slot];
    if (warp.state != Warp::State::scheduled || warp.charged < from) continue;
    next = std::min({next, warp.charged, warp.woken + round_up(from - warp.woken, kLongestSkip)});
  }
  return next;
}

void SubCore::prefetch_warps() const {
  // The later members of both are seldom used.
  constexpr std::size_t kOwnBytes = 512;
  constexpr std::size_t kWarpBytes = 320;
  prefetch_bytes(this, kOwnBytes);
  for (const Warp& warp : std::span(warps_).first(used_slots_)) prefetch_bytes(&warp, kWarpBytes);
}

void SubCore::prefetch_instructions() const {
  for (const Warp& warp : std::span(warps_).first(used_slots_)) warp.buffer.prefetch();
}

Warp* SubCore::issue(Cycle now, Workspace& workspace) {
  const WarpSet eligible = next_eligible_;
  int slot = WarpScheduler::kNone;
  if (eligible != 0) [[likely]] {
    slot = (eligible & (eligible - 1)) != 0 || always_ask_
               ? scheduler_->pick(eligible, last_slot_, last_yielded_)
               : std::countr_zero(eligible);
  }
  if (slot == WarpScheduler::kNone) [[unlikely]] {
    next_event_ = std::max({window_.first_eligible(), dispatch_opens_, now + 1});
    find_eligible();
    return nullptr;
  }
  Warp& warp = warps_[slot];
  charge_competition(warp, now, workspace);
  occupy(warp, now);
  return &warp;
}

void SubCore::close_memory_queue(Cycle now) {
  port_opens_[Operation::kMemoryPort] = kNever;
  memory_closed_from_ = now + 1;
  window_.close(Operation::kMemoryPort);
  find_eligible();
}

void SubCore::open_memory_queue(Cycle now) {
  port_opens_[Operation::kMemoryPort] = now + 1;
  next_event_ =
      std::min(next_event_, window_.reopen(Operation::kMemoryPort, memory_closed_from_, now + 1));
  find_eligible();
}

void SubCore::charge_competition(Warp& warp, Cycle now, Workspace& workspace) const {
  const Cycle lost = now - warp.charged;
  const Operation& operation = *warp.operation;
  const auto [to_pipe, dispatch_closed] = window_.stalls(warp.slot);
  const Cycle to_dispatch = std::min(lost - to_pipe, dispatch_closed);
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

bool SubCore::has_further_slot(Cycle now) {
  issued_in_cycle_ = std::exchange(last_issue_, now) == now ? issued_in_cycle_ + 1 : 1;
  return issued_in_cycle_ < issue_width_;
}

void SubCore::occupy(Warp& warp, Cycle now) {
  const Operation& operation = *warp.operation;
  const Step& step = warp.buffer.front();
  const bool follows_on = ((warp.slot ^ last_slot_) | (step.pc ^ (warp.last_pc + 1))) == 0;
  if (warp.observer != nullptr) [[unlikely]] {
    warp.tell(step.pc, Stall::selected, now, now + 1);
    if (operation.port != Operation::kMemoryPort)
      warp.tell(step.pc, Activity::pipe, now, now + Cycle{operation.occupancy} * step.wavefronts);
  }
  warp.charged = now + 1;
  last_slot_ = warp.slot;
  last_yielded_ = operation.control.yield;

  const Cycle issued = now;
  if (now < wgmma_->free() && operation.uses_registers) [[unlikely]] {
    now = wgmma_->register_turn(operation, now);
    warp.dispatch_delay = static_cast<int>(now - issued);
  }
  const BankReads& reads = *(follows_on ? &operation.reads_after_reuse : &operation.reads);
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
  const Cycle in_pipe = operation.port != Operation::kMemoryPort ? 1 : 0;
  Cycle opens = now + in_pipe * operation.occupancy * step.wavefronts;
  const Cycle held = std::max<Cycle>(all_read - read_window_ - now, operation.holds_dispatch);
  dispatch_opens_ = now + 1 + in_pipe * held;
  Cycle next_slot = issued + 1;
  if (issue_width_ > 1 && has_further_slot(issued) && dispatch_opens_ == next_slot) [[unlikely]] {
    opens = std::max(opens, next_slot);
    dispatch_opens_ = next_slot = issued;
  }
  port_opens_[operation.port] = opens;
  next_event_ = std::max(
      window_.issue(warp.slot, operation.port, next_slot, opens, dispatch_opens_), dispatch_opens_);
  next_eligible_ = window_.eligible(next_event_);
}

}  // namespace hgemmsim::timing
