#include "sim/timing/sm/sm.hpp"

#include <fmt/format.h>

#include "sim/base/error.hpp"
#include "sim/base/text.hpp"
#include "sim/timing/host_tuning.hpp"

namespace hgemmsim::timing {
namespace {

constexpr std::uint64_t kLocalMemoryBase = 0x6000'0000'0000;
constexpr int kMaxBlockWarps = 64;

std::string block_name(const Kernel& kernel, const Block& block) {
  const Dim3 at = kernel.source.launch().grid.at(block.index);
  return fmt::format("block ({}, {}, {})", at.x, at.y, at.z);
}

}  // namespace

Sm::Sm(const Kernel& kernel, int index, FetchCache& instruction_cache)
    : operations_(kernel.operations.data()),
      kernel_(kernel),
      index_(index),
      tensor_queues_(kernel.gpu.sm.sub_cores, TensorQueue(kernel.gpu, kernel.uses_tcgen05)),
      instruction_cache_(instruction_cache),
      constant_cache_(FetchCache::for_constants(kernel.gpu.fetch, kernel.is_cold)),
      lsu_(kernel.gpu, kernel.gpu.l1.bytes - kernel.occupancy.shared_carve_out, tensor_queues_[0],
           *this),
      async_(kernel.gpu, kernel.program, lsu_.l1(), tensor_queues_, *this),
      blocks_(kernel.occupancy.blocks_per_sm) {
  sub_cores_.reserve(kernel.gpu.sm.sub_cores);
  for (int i = 0; i < kernel.gpu.sm.sub_cores; ++i)
    sub_cores_.emplace_back(kernel.gpu.sm, i, tensor_queues_[i]);
}

void Sm::assign(std::uint64_t block, Cycle arrival, std::shared_ptr<Cluster> cluster, int rank) {
  if (cluster != nullptr) cluster->units[rank] = &async_;
  arrivals_.push_back({block, arrival, std::move(cluster), rank});
  next_arrival_ = arrivals_.front().time;
}

void Sm::advance(Cycle start, Cycle end, Workspace& workspace) {
  workspace_ = &workspace;
  now_ = start - 1;
  window_end_ = end;
  // Other SMs have displaced this one from the host's cache. Prefetches let the misses overlap.
  for (const SubCore& sub_core : sub_cores_) sub_core.prefetch_warps();
  lsu_.prefetch();
  for (const SubCore& sub_core : sub_cores_) sub_core.prefetch_instructions();
  async_.take_responses(start);
  lsu_.take_responses(start);
  for (const OrderedEvent& event : ordered_) resume(*event.warp, start);
  ordered_.clear();

  // The usual count, as a constant, unrolls.
  constexpr std::size_t kUsualSubCores = 4;
  if (sub_cores_.size() == kUsualSubCores) {
    call_optimised([&] { run_until(end, std::span<SubCore, kUsualSubCores>(sub_cores_)); });
  } else {
    call_optimised([&] { run_until(end, std::span(sub_cores_)); });
  }
}

template <class SubCores>
void Sm::run_until(Cycle end, SubCores sub_cores) {
  for (Cycle now = 0; (now_ = now = next_unit_event(sub_cores)) < end;) {
    unsigned due = 0;
    for (std::size_t i = 0; i < sub_cores.size(); ++i)
      due |= unsigned{sub_cores[i].next_event() == now} << i;
    for_each_bit(due, [&](int index) {
      if (Warp* warp = sub_cores[index].issue(now, *workspace_)) execute(*warp);
    });
    if (lsu_.next_event() == now) lsu_.step(now, workspace_->counters);
    if (async_.next_event() == now) async_.step(now);
    while (next_arrival_ <= now) start_next_block();
  }
}

template <class SubCores>
Cycle Sm::next_unit_event(const SubCores& sub_cores) const {
  Cycle next = std::min({lsu_.next_event(), async_.next_event(), next_arrival_});
  for (const SubCore& sub_core : sub_cores) next = std::min(next, sub_core.next_event());
  return next;
}

Sm::Status Sm::take_status() {
  const bool awaits_others =
      lsu_.awaits_responses() || async_.awaits_responses() || !ordered_.empty();
  Cycle next = awaits_others ? 0 : next_unit_event(sub_cores_);
  for (const SubCore& sub_core : sub_cores_) {
    if (next > window_end_) next = std::min(next, sub_core.next_busy_cycle(window_end_));
  }
  return {
      .next_event = next,
      .requests = lsu_.requests(),
      .instructions = instructions_,
      .multiply_adds = std::exchange(unreported_multiply_adds_, 0) + async_.take_multiply_adds(),
      .tensor_cores_free = tensor_queues_[0].free(),
      .empty_from = blocks_resident_.count() > 0 ? kNever : done_time(),
      .has_events = !ordered_.empty() || !ended_.empty()};
}

Cycle Sm::scheduler_cycles(Cycle now) const {
  Cycle total = 0;
  for (const SubCore& sub_core : sub_cores_) total += sub_core.residency().cycles(now);
  return total;
}

void Sm::refuse_stuck_blocks() const {
  for (const Block& block : blocks_) {
    if (block.trace == nullptr) continue;
    throw KernelHang(fmt::format("{} hangs: nothing can release the warps of {}{}{}",
                                 kernel_.program.name, block_name(kernel_, block),
                                 describe_cluster_waits(block, kernel_.program),
                                 block.describe_barrier_waits(kernel_.program)));
  }
}

[[gnu::noinline]] void Sm::start_next_block() {
  const Arrival arrival = std::move(arrivals_.front());
  arrivals_.pop_front();
  next_arrival_ = arrivals_.empty() ? kNever : arrivals_.front().time;
  Block& block = *std::find_if(blocks_.begin(), blocks_.end(),
                               [](const Block& slot) { return slot.trace == nullptr; });
  const int warps = kernel_.source.launch().warps_per_block();
  block.trace = kernel_.source.open_block(arrival.block, index_);
  block.index = arrival.block;
  block.number = started_blocks_++;
  block.cluster = arrival.cluster;
  block.rank = arrival.rank;
  block.resident_warps = warps;
  block.barriers.reset(warps);
  blocks_resident_.enter(now_);
  const Cycle launcher_start = std::max(now_ + 1, launcher_free_);
  for (int warp = 0; warp < warps; ++warp) start_warp(block, warp);
  launcher_free_ = std::max(launcher_free_, launcher_start + kernel_.gpu.launch.sm_block_interval);
}

void Sm::start_warp(Block& block, int index) {
  // Warps go to the sub-cores in turn, passing over those that hold more than another.
  std::size_t chosen = next_sub_core_;
  for (std::size_t i = 1; i < sub_cores_.size(); ++i) {
    const std::size_t other = (next_sub_core_ + i) % sub_cores_.size();
    if (sub_cores_[other].residency().count() < sub_cores_[chosen].residency().count())
      chosen = other;
  }
  next_sub_core_ = (chosen + 1) % sub_cores_.size();

  const Cycle start = std::max(now_ + 1, launcher_free_);
  launcher_free_ = start + kernel_.gpu.launch.warp_interval;
  const auto block_age = static_cast<std::int64_t>(block.index);
  Warp& warp = sub_cores_[chosen].add_warp(start, {block_age * kMaxBlockWarps + index, block_age});
  warp.block = &block;
  warp.index = index;
  warp.started = warp.charged = start;
  is_observed_ |= kernel_.observed_sm ? index_ == *kernel_.observed_sm : block.index == 0;
  warp.observer = is_observed_ ? kernel_.observer : nullptr;
  if (warp.observer != nullptr)
    warp.observer->on_warp_start({warp.sub_core, warp.slot}, block.index, index, start);
  warp.stalled_until = warp.wgmma_admitted = 0;
  warp.instructions = 0;
  warp.last_pc = warp.fetched_line = ~0U;
  warp.scoreboard.reset(kernel_.counted_counters);
  const SmConfig& sm = kernel_.gpu.sm;
  const std::uint64_t slot = index_ * sm.max_warps + warp.slot * sm.sub_cores + chosen;
  const auto local_bytes =
      round_up<std::uint64_t>(kernel_.program.local_bytes, 4) * kernel_.gpu.isa.warp_size;
  warp.buffer.start(*block.trace, index, kLocalMemoryBase + slot * local_bytes, block.rank);
  schedule(warp);
}

void Sm::execute(Warp& warp) {
  const Operation& operation = *warp.operation;
  const Control& control = operation.control;
  const Step step = warp.buffer.front();
  unreported_multiply_adds_ += operation.multiply_adds;
  if (operation.memory != MemoryAction::none) {
    if (lsu_.accept(warp, now_)) sub_cores_[warp.sub_core].close_memory_queue(now_);
  } else if ((control.write_counter & control.read_counter) != kNoCounter) {
    const Cycle passes = Cycle{operation.occupancy} * step.wavefronts;
    warp.scoreboard.hold_until(control.write_counter,
                               now_ + passes - operation.occupancy + operation.latency);
    warp.scoreboard.hold_until(control.read_counter,
                               now_ + passes + kernel_.gpu.sm.register_read_window);
  }
  warp.buffer.pop();
  warp.last_pc = step.pc;
  warp.stalled_until = now_ + operation.stall;

  constexpr int kSynchronising =
      TraceEvent::arrives | TraceEvent::signals | TraceEvent::timed | TraceEvent::ordered;
  if ((step.flags & kSynchronising) != 0 || operation.suspends) return synchronise(warp, step);
  if (warp.dispatch_delay != 0) [[unlikely]] {
    warp.delayed_until = warp.stalled_until + std::exchange(warp.dispatch_delay, 0);
    warp.delay_reason = Stall::dispatch_stall;
    return schedule(warp);
  }
  const std::uint32_t next = step.pc + 1;
  if (warp.buffer.empty() || warp.buffer.front().pc != next || !operations_[next].only_follows)
    return schedule(warp);
  workspace_->instructions[next].warp_cycles[static_cast<int>(Stall::wait)] += operation.stall - 1;
  warp.charged = warp.stalled_until;
  make_ready(warp, operations_[next]);
}

[[gnu::noinline]] void Sm::synchronise(Warp& warp, const Step& step) {
  const Operation& operation = *warp.operation;
  warp.dispatch_delay = 0;
  if ((step.flags & TraceEvent::signals) != 0) {
    const auto [until, reason] = async_.issue(warp, step, now_, workspace_->counters);
    if (until <= now_) return schedule(warp);
    hold(warp, reason);
    if (until != kNever) resume(warp, until);
    return;
  }
  if ((step.flags & TraceEvent::timed) != 0) warp.buffer.resolve(now_);
  if ((step.flags & TraceEvent::ordered) != 0) {
    ordered_.push_back({now_, &warp});
    return hold(warp, Stall::long_scoreboard);
  }
  if (operation.memory == MemoryAction::fence) return hold(warp, Stall::membar);
  if (operation.opcode == Opcode::nanosleep) {
    hold(warp, Stall::sleeping);
    return resume(warp, now_ + static_cast<Cycle>(step.value * kernel_.gpu.clocks.sm_mhz / 1000));
  }
  if ((step.flags & TraceEvent::arrives) == 0) return schedule(warp);

  ++warp.block->arrivals_in_flight;
  warp.barrier_pc = step.pc;
  if (operation.opcode != Opcode::bar_arrive) warp.barrier_opens = kNever;
  // Of several paths, it is not known which goes on first.
  const bool is_whole = (step.flags & Step::kDiverged) == 0;
  if (operation.passed_by > 0 && is_whole && warp.buffer.empty() && !warp.buffer.finished())
    warp.buffer.run_ahead(step.pc + 1, operation.passed_by);
  schedule(warp);
}

[[gnu::noinline]] void Sm::on_barrier(const Access& arrival) {
  Block& block = *arrival.warp->block;
  barrier_free_ = std::max(barrier_free_, now_) + kernel_.gpu.sm.barrier_interval;
  --block.arrivals_in_flight;
  const BarrierArrival operands = BarrierArrival::unpack(arrival.step.value);
  Cycle& reached = block.barrier_reached[operands.barrier];
  reached = std::max(reached, arrival.warp->wgmma_admitted);
  if (arrival.operation->opcode == Opcode::bar_arrive) {
    block.barriers.arrive(operands);
  } else {
    block.barriers.arrive_and_wait(operands, arrival.warp);
  }
  release_barriers(block, barrier_free_);
}

void Sm::hold(Warp& warp, Stall reason) {
  warp.state = Warp::State::held;
  warp.delay_reason = reason;
  sub_cores_[warp.sub_core].note_long_wait(warp);
}

void Sm::resume(Warp& warp, Cycle time) {
  warp.delayed_until = time;
  schedule(warp);
}

void Sm::release_barriers(Block& block, Cycle time) {
  // Resuming a warp can end it and so come back here; each call keeps to its own part of the list.
  const std::size_t first = released_.size();
  block.barriers.release_completed([&](const auto& barrier) {
    released_.insert(released_.end(), barrier.waiters.begin(), barrier.waiters.end());
    time = std::max(time, block.barrier_reached[barrier.barrier]);
  });
  if (block.deadlocked()) {
    throw KernelHang(fmt::format("{} hangs at cycle {}: every warp of {} waits at a barrier{}",
                                 kernel_.program.name, now_, block_name(kernel_, block),
                                 block.describe_barrier_waits(kernel_.program)));
  }
  for (std::size_t i = first; i < released_.size(); ++i) {
    Warp& warp = *released_[i];
    warp.barrier_opens = time + kernel_.gpu.sm.barrier_latency;
    if (warp.state == Warp::State::held) schedule(warp);
  }
  released_.resize(first);
}

void Sm::on_queue_space(int sub_core) {
  call_optimised([&] { sub_cores_[sub_core].open_memory_queue(now_); });
}

void Sm::on_progress(Warp& warp) {
  if (warp.state == Warp::State::waiting) {
    schedule(warp);
  } else if (warp.state == Warp::State::draining && warp.queued_accesses == 0) {
    retire(warp);
  }
}

[[gnu::noinline, gnu::flatten]] void Sm::schedule(Warp& warp) {
  if (warp.buffer.empty()) {
    if (warp.barrier_opens == kNever) return hold(warp, Stall::barrier);
    if (warp.barrier_opens != 0) {
      warp.delayed_until = std::exchange(warp.barrier_opens, 0);
      warp.delay_reason = Stall::barrier;
    }
    if (!refill(warp)) return exit(warp);
  }
  const std::uint32_t pc = warp.buffer.front().pc;
  const Operation& operation = operations_[pc];
  charge(warp, pc, warp.stalled_until, Stall::wait);
  if (pc != warp.last_pc + 1)
    charge(warp, pc, warp.stalled_until + kernel_.gpu.sm.branch_latency, Stall::branch_resolving);
  charge(warp, pc, warp.delayed_until, warp.delay_reason);
  if (const std::uint32_t line = pc / kLineInstructions; line != warp.fetched_line) {
    warp.fetched_line = line;
    charge(warp, pc, instruction_cache_.fetch(line, now_), Stall::no_instruction);
  }

  for (unsigned counters = operation.control.wait_mask; counters != 0; counters &= counters - 1) {
    const int counter = std::countr_zero(counters);
    if (!await_counter(warp, pc, counter, warp.scoreboard.clear_time(counter))) return;
  }
  if (const int counter = operation.partial_counter;
      counter != kNoCounter &&
      !await_counter(warp, pc, counter,
                     warp.scoreboard.time_at_most(counter, operation.partial_limit)))
    return;
  if (operation.is_on_mbarrier) charge(warp, pc, warp.wgmma_admitted, Stall::gmma);
  if (operation.constant_line != Operation::kNoConstant)
    charge(warp, pc, constant_cache_.fetch(operation.constant_line, warp.charged), Stall::imc_miss);

  charge(warp, pc, now_ + 1, Stall::long_scoreboard);
  make_ready(warp, operation);
}

void Sm::make_ready(Warp& warp, const Operation& operation) {
  warp.state = Warp::State::scheduled;
  warp.operation = &operation;
  sub_cores_[warp.sub_core].wake(warp, now_);
}

bool Sm::await_counter(Warp& warp, std::uint32_t pc, int counter, Cycle time) {
  if (time <= warp.charged) return true;
  const bool is_long = warp.scoreboard.is_long(counter);
  if (is_long) sub_cores_[warp.sub_core].note_long_wait(warp);
  if (time == kNever) {
    warp.state = Warp::State::waiting;
    return false;
  }
  charge(warp, pc, time, is_long ? Stall::long_scoreboard : Stall::short_scoreboard);
  return true;
}

[[gnu::noinline]] bool Sm::refill(Warp& warp) {
  if (warp.buffer.finished()) return false;
  if (warp.instructions > kernel_.max_warp_instructions) {
    throw KernelHang(fmt::format(
        "{} seems to loop for ever: warp {} of {} has run over {} instructions, and is at {}. "
        "--max-warp-instructions raises the limit",
        kernel_.program.name, warp.index, block_name(kernel_, *warp.block),
        with_commas(kernel_.max_warp_instructions),
        describe_instruction(kernel_.program, warp.last_pc)));
  }
  const std::size_t count = warp.buffer.refill(kernel_.program, kernel_.gpu, *workspace_);
  warp.instructions += count;
  instructions_ += count;
  return count > 0 && (!warp.buffer.empty() || refill(warp));
}

[[gnu::noinline]] void Sm::exit(Warp& warp) {
  Block& block = *warp.block;
  warp.state = Warp::State::draining;
  sub_cores_[warp.sub_core].note_long_wait(warp);
  block.barriers.exit_warp();
  if (block.cluster != nullptr) async_.note_exit(warp, now_);
  release_barriers(block, now_);
  if (warp.queued_accesses == 0) retire(warp);
}

[[gnu::noinline]] void Sm::retire(Warp& warp) {
  const std::uint32_t pc = warp.instructions == 0 ? 0 : warp.last_pc;
  charge(warp, pc, warp.delayed_until, warp.delay_reason);
  charge(warp, pc, now_ + 1, Stall::drain);
  workspace_->counters.warp_cycles += warp.charged - warp.started;
  sub_cores_[warp.sub_core].remove_warp(warp, warp.charged);

  Block& block = *warp.block;
  block.end = std::max(block.end, warp.charged);
  if (--block.resident_warps > 0) return;
  block.trace.reset();
  blocks_resident_.leave(block.end);
  last_end_ = std::max(last_end_, block.end);
  ended_.push_back({block.end, block.number});
}

}  // namespace hgemmsim::timing
