#include "sim/timing/sm/load_store_unit.hpp"

#include <algorithm>
#include <utility>

namespace hgemmsim::timing {

namespace {

/// A fence is acknowledged by every slice of the SM's L2 partition.
Cycle farthest_round_trip(const GpuConfig& gpu) {
  return 2 * gpu.crossbar.latency + gpu.crossbar.latency_spread +
         static_cast<Cycle>(gpu.l2.latency * gpu.clocks.sm_mhz / gpu.clocks.l2_mhz);
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const GpuConfig& gpu, int l1_bytes, const TensorQueue& wgmma,
                             AccessListener& listener)
    : gpu_(gpu),
      wgmma_(wgmma),
      listener_(listener),
      queues_(gpu.sm.sub_cores, AccessQueue(gpu.lsu.sub_core_queue + gpu.lsu.sm_queue)),
      l1_(gpu, l1_bytes) {}

template <class Visit>
void LoadStoreUnit::for_each_queue(Visit visit) {
  // The usual count, as a constant, unrolls.
  constexpr std::size_t kUsualQueues = 4;
  if (queues_.size() != kUsualQueues) return void(std::ranges::for_each(queues_, visit));
  AccessQueue* const queues = queues_.data();
  for (std::size_t i = 0; i < kUsualQueues; ++i) visit(queues[i]);
}

bool LoadStoreUnit::accept(Warp& warp, Cycle now) {
  if (unused_.empty()) {
    accesses_.push_back({.id = static_cast<std::uint32_t>(accesses_.size())});
    unused_.push_back(&accesses_.back());
  }
  Access& access = *unused_.back();
  unused_.pop_back();
  const Operation& operation = *warp.operation;
  access.warp = &warp;
  access.operation = &operation;
  const Step& step = access.step = warp.buffer.front();
  access.lines.clear();
  if (step.lines != 0)
    access.lines.assign(warp.buffer.front_lines().begin(), warp.buffer.front_lines().end());
  access.missed_sectors = 0;
  access.issued = now;

  const bool is_long =
      !access.lines.empty() || operation.memory == MemoryAction::commit || operation.is_on_mbarrier;
  warp.scoreboard.hold(operation.control.write_counter, is_long);
  warp.scoreboard.hold(operation.control.read_counter, is_long);
  ++warp.queued_accesses;

  AccessQueue& queue = queues_[warp.sub_core];
  queue.operands_free = std::max(queue.operands_free, now) + operation.occupancy;
  queue.push({&access, queue.operands_free, next_order_++, step.lines != 0,
              step.lines != 0 && operation.only_writes()});
  operands_ready_ = std::min(operands_ready_, queue.operands_free);
  if (queued_ < gpu_.lsu.sm_queue) next_event_ = std::min(next_event_, queue.operands_free);
  return queue.unsent() == gpu_.lsu.sub_core_queue;
}

void LoadStoreUnit::prefetch() const {
  constexpr std::size_t kSoonReused = 16;
  const auto bring = [](const Access* access) { prefetch_bytes(access, sizeof *access); };
  std::ranges::for_each(pending_, bring);
  std::ranges::for_each(std::span(unused_).last(std::min(unused_.size(), kSoonReused)), bring);
  for (const AccessQueue& queue : queues_) queue.for_each_access(bring);
}

void LoadStoreUnit::step(Cycle now, Counters& counters) {
  send_operands(now);
  // A load whose data has yet to come takes only the tags, and leaves the banks to another.
  for (int turn = 0; turn < 2 && now >= banks_free_ && arbitrate(now, counters);) ++turn;
  next_event_ = std::max(find_next_event(), now + 1);
}

bool LoadStoreUnit::arbitrate(Cycle now, Counters& counters) {
  AccessQueue* oldest = nullptr;
  std::uint64_t least_order = ~std::uint64_t{0};
  const Cycle load_time = l1_.accepts_load();
  for_each_queue([&](AccessQueue& queue) {
    const std::uint64_t order =
        queue.front().order | -std::uint64_t{start_time(queue, load_time) > now};
    oldest = order < least_order ? &queue : oldest;
    least_order = std::min(least_order, order);
  });
  // When queued accesses and returning data both wait, they share the banks' time equally.
  const bool data_waits = !returns_.empty() && returns_.top().ready <= now;
  if (data_waits && (oldest == nullptr || return_credit_ > 0)) {
    Access& access = *returns_.top().access;
    returns_.pop();
    if (!returns_.empty()) prefetch_bytes(returns_.top().access, sizeof access);
    return_data(access, now);
    access.warp->tell(access.step.pc, Activity::banks, now, banks_free_);
    if (oldest != nullptr) return_credit_ -= std::max<Cycle>(banks_free_ - now, 0);
  } else if (oldest != nullptr) {
    Access& access = *oldest->front().access;
    --queued_;
    const Cycle busy_before = busy_cycles_;
    start(access, now, counters);
    access.warp->tell(access.step.pc, Activity::banks, now, banks_free_);
    const Cycle taken = busy_cycles_ - busy_before;
    oldest->pop(now + std::max<Cycle>(taken, 1) * gpu_.lsu.wavefront_interval);
    if (data_waits) return_credit_ += taken;
  }
  return data_waits || oldest != nullptr;
}

void LoadStoreUnit::send_operands(Cycle now) {
  while (operands_ready_ <= now && queued_ < gpu_.lsu.sm_queue) {
    AccessQueue* queue = queues_.data();
    std::uint64_t least_order = ~std::uint64_t{0};
    for_each_queue([&](AccessQueue& other) {
      const AccessQueue::Entry& next = other.next_to_send();
      const std::uint64_t order = next.order | -std::uint64_t{next.ready > now};
      queue = order < least_order ? &other : queue;
      least_order = std::min(least_order, order);
    });
    const Access& access = *queue->next_to_send().access;
    const bool needs_tags = queue->next_to_send().needs_tags;
    if (queue->unsent() == gpu_.lsu.sub_core_queue)
      listener_.on_queue_space(static_cast<int>(queue - queues_.data()));
    queue->send();
    ++queued_;
    Cycle ready = kNever;
    for_each_queue(
        [&](const AccessQueue& other) { ready = std::min(ready, other.next_to_send().ready); });
    operands_ready_ = ready;
    if (!needs_tags) release_operands(access, now);
  }
}

void LoadStoreUnit::release_operands(const Access& access, Cycle now) {
  const int counter = access.operation->control.read_counter;
  if (counter == kNoCounter) return;
  access.warp->scoreboard.release(counter, now + gpu_.lsu.release_latency);
  listener_.on_progress(*access.warp);
}

Cycle LoadStoreUnit::start_time(const AccessQueue& queue, Cycle load_time) const {
  const AccessQueue::Entry& front = queue.front();
  if (front.needs_store_slot) return std::max(front.ready, l1_.accepts_store());
  return std::max(front.ready, load_time & -Cycle{front.needs_tags});
}

void LoadStoreUnit::start(Access& access, Cycle now, Counters& counters) {
  const MemoryAction action = access.operation->memory;
  if (action == MemoryAction::barrier) {
    if ((access.step.flags & TraceEvent::arrives) != 0) listener_.on_barrier(access);
    return complete(access, now);
  }
  if (action == MemoryAction::invalidate) l1_.invalidate();
  const bool is_wide_fence = access.operation->fences_beyond_block;
  if (!access.lines.empty() || action == MemoryAction::commit || is_wide_fence)
    return start_global(access, now, counters);
  Cycle through = use_banks(access, now);
  if ((access.step.flags & Step::kRemote) != 0) {
    const int bytes = access.step.wavefronts * gpu_.shared.banks * 4;
    remote_free_ =
        std::max(remote_free_, static_cast<FineTime>(now)) + bytes / gpu_.cluster.bytes_per_cycle;
    remote_time_ += bytes / gpu_.cluster.bytes_per_cycle;
    through = std::max(through, static_cast<Cycle>(remote_free_)) + gpu_.cluster.latency;
  }
  complete(access, through + access.operation->latency);
}

[[gnu::noinline, gnu::flatten]] void LoadStoreUnit::start_global(Access& access, Cycle now,
                                                                 Counters& counters) {
  l1_.start(access, now, counters);
  if (!access.lines.empty()) release_operands(access, now);
  Warp& warp = *access.warp;
  const MemoryAction action = access.operation->memory;
  if (access.operation->only_writes()) return complete(access, use_banks(access, now));

  const bool no_time_yet =
      access.is_pending() || warp.pending_accesses > 0 || action == MemoryAction::fence;
  if (!no_time_yet && std::max(access.ready, warp.last_arrival) <= now && !access.lines.empty()) {
    if (queued_hits_ == gpu_.l1.hit_queue) return return_data(access, now);
    ++queued_hits_;
    access.is_queued_hit = true;
  } else if (!access.lines.empty() && action == MemoryAction::copy) {
    use_pipeline(1, now);
  }
  access.order = next_order_++;
  if (no_time_yet) {
    ++warp.pending_accesses;
    pending_.push_back(&access);
  } else {
    await_data(access);
  }
}

void LoadStoreUnit::take_responses(Cycle now) {
  l1_.take_responses(accesses_, now);
  for (Access* access : pending_) {
    for (const Cycle* sector : access->awaited) access->ready = std::max(access->ready, *sector);
    access->awaited.clear();
    if (access->operation->memory == MemoryAction::fence) {
      access->ready = std::max(access->ready, l1_.stores_done()) +
                      gpu_.lsu.fence_round_trips * farthest_round_trip(gpu_);
    }
    --access->warp->pending_accesses;
    await_data(*access);
  }
  pending_.clear();
  next_event_ = std::max(find_next_event(), now);
}

void LoadStoreUnit::await_data(Access& access) {
  Cycle& last_arrival = access.warp->last_arrival;
  last_arrival = std::max(last_arrival, access.ready);
  returns_.push({last_arrival, access.order, &access});
}

void LoadStoreUnit::return_data(Access& access, Cycle now) {
  l1_.finish(access);
  if (std::exchange(access.is_queued_hit, false)) --queued_hits_;
  Cycle through = access.lines.empty() ? now : use_banks(access, now);
  // The lines of a miss pass the banks as they arrive, and only the last is waited for.
  if (access.missed_sectors > 0) {
    through = std::min(through, std::max(banks_free_, now) + gpu_.lsu.wavefront_interval);
  } else {
    through += std::max(access.tag_passes - 1, 0);
  }
  complete(access, through + gpu_.l1.latency);
}

Cycle LoadStoreUnit::use_banks(const Access& access, Cycle now) {
  const int wavefronts = access.step.wavefronts;
  if (now < wgmma_.free() && wavefronts > 0 && (access.step.flags & Step::kNoData) == 0 &&
      !access.operation->is_on_mbarrier) {
    const MemoryAction action = access.operation->memory;
    const bool writes_registers = action == MemoryAction::load || action == MemoryAction::exchange;
    now = wgmma_.pass_banks(wavefronts, writes_registers, now) - wavefronts;
  }
  return use_pipeline(wavefronts, now);
}

Cycle LoadStoreUnit::use_pipeline(int wavefronts, Cycle now) {
  const Cycle held = Cycle{wavefronts} * gpu_.shared.wavefront_cycles;
  banks_free_ = now + held;
  busy_cycles_ += held;
  return now + Cycle{wavefronts} * gpu_.lsu.wavefront_interval;
}

void LoadStoreUnit::complete(Access& access, Cycle time) {
  Warp& warp = *access.warp;
  warp.tell(access.step.pc, Activity::access, access.issued, time);
  unused_.push_back(&access);
  --warp.queued_accesses;
  warp.scoreboard.release(access.operation->control.write_counter, time);
  if (access.operation->memory == MemoryAction::fence) return listener_.on_wait_over(warp, time);
  if ((access.step.flags & TraceEvent::signals) != 0 &&
      access.operation->memory == MemoryAction::commit)
    listener_.on_copies_landed(warp, time);
  listener_.on_progress(warp);
}

Cycle LoadStoreUnit::find_next_event() {
  Cycle into_banks = returns_.empty() ? kNever : returns_.top().ready;
  const Cycle load_time = l1_.accepts_load();
  for_each_queue([&](const AccessQueue& queue) {
    into_banks = std::min(into_banks, start_time(queue, load_time));
  });
  return std::min(std::max(into_banks, banks_free_),
                  queued_ < gpu_.lsu.sm_queue ? operands_ready_ : kNever);
}

}  // namespace hgemmsim::timing
