#include "sim/timing/sm/async_unit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/isa/operand_access.hpp"
#include "sim/trace/bulk_copy.hpp"

namespace hgemmsim::timing {
namespace {

int member_of(const Warp& warp) {
  return warp.block->cluster->sync.first_member(warp.block->rank) + warp.index;
}

Cluster::Member& state_of(const Warp& warp) {
  return warp.block->cluster->members[member_of(warp)];
}

Stall stall_of(Opcode wait) {
  return waits_for_mbarrier(wait) ? Stall::long_scoreboard : Stall::barrier;
}

bool has_few_groups(const Cluster::Member& member, const Instruction& bulk_wait) {
  return static_cast<std::uint64_t>(member.bulk_groups) <= bulk_wait.sources.at(0).value;
}

}  // namespace

AsyncUnit::AsyncUnit(const GpuConfig& gpu, const Program& program, L1Cache& l1,
                     std::span<TensorQueue> tensor_queues, AccessListener& listener)
    : gpu_(gpu),
      program_(program),
      listener_(listener),
      engine_(gpu, l1, *this),
      tensor_queues_(tensor_queues),
      tcgen05_(gpu, tensor_queues) {}

[[gnu::noinline]] AsyncUnit::Delay AsyncUnit::issue(Warp& warp, const Step& step, Cycle now,
                                                    Counters& counters) {
  now_ = now;
  const Instruction& instruction = program_.instructions[step.pc];
  const Opcode opcode = instruction.opcode;
  const Block& block = *warp.block;
  state_of(warp).warp = &warp;
  // Other warps may be waiting for the registers that this one frees.
  if (opcode == Opcode::setmaxnreg) post({now + 1, Event::Kind::review, block.cluster, block.rank});
  if (awaits_others(opcode)) return wait(warp, instruction, step);
  if (opcode == Opcode::wgmma || opcode == Opcode::wgmma_commit) return multiply(warp, instruction);
  if (uses_tensor_memory(opcode)) return use_tensor_memory(warp, instruction, step, counters);
  if (uses_mbarrier(opcode)) {
    arrive(warp, instruction, warp.buffer.take_signals(step.value));
  } else if (copies_in_bulk(opcode)) {
    // Where several lanes of PTX store the same box, the machine code does so once.
    const bool is_plain_store =
        instruction.copy_to.space == Space::global && !instruction.modifiers.accumulate;
    const BulkCopy* previous = nullptr;
    for (const BulkCopy& copy : warp.buffer.take_copies(step.value)) {
      if (!is_plain_store || previous == nullptr || copy != *previous)
        engine_.add({&instruction, copy, &warp, block.cluster, block.rank}, now);
      previous = &copy;
    }
  } else if (opcode == Opcode::cp_bulk_commit) {
    commit_copies(warp, instruction);
  } else if (opcode == Opcode::cluster_arrive) {
    note_cluster_arrival(block, block.cluster->sync.arrive(member_of(warp)));
  } else if (!has_few_groups(state_of(warp), instruction)) {
    state_of(warp).bulk_wait = &instruction;
    return {kNever, Stall::long_scoreboard};
  }
  find_next_event();
  return {};
}

void AsyncUnit::arrive(Warp& warp, const Instruction& instruction,
                       std::span<const Signal> signals) {
  const Block& block = *warp.block;
  if (instruction.modifiers.after_copies) {
    Cluster::Member& member = state_of(warp);
    member.deferred.insert(member.deferred.end(), signals.begin(), signals.end());
    member.deferred_counts.push_back(static_cast<int>(signals.size()));
    return;
  }
  for (const Signal& signal : signals) {
    if (instruction.modifiers.after_products) {
      // The signal's way to another SM overlaps the product's latency.
      const Cycle way = signal.rank() == block.rank ? 0 : gpu_.cluster.latency;
      send(block.cluster, signal, std::max(now_ + 1, state_of(warp).tcgen05_done - way));
    } else if (signal.rank() != block.rank) {
      send(block.cluster, signal, now_);
    } else if (block.cluster->sync.signal(signal)) {
      review(block.cluster, block.rank, gpu_.mbarrier.arrive_latency);
    }
  }
}

[[gnu::noinline]] void AsyncUnit::note_copies_landed(Warp& warp, Cycle time) {
  Cluster::Member& member = state_of(warp);
  const auto end = member.deferred.begin() + member.deferred_counts.front();
  for (auto signal = member.deferred.begin(); signal != end; ++signal)
    send(warp.block->cluster, *signal, time);
  member.deferred.erase(member.deferred.begin(), end);
  member.deferred_counts.erase(member.deferred_counts.begin());
}

[[gnu::noinline]] void AsyncUnit::note_exit(Warp& warp, Cycle now) {
  now_ = now;
  const Block& block = *warp.block;
  note_cluster_arrival(block, block.cluster->sync.exit(member_of(warp)));
  state_of(warp).has_exited = true;
  start_group(warp);
  const auto warps =
      std::span(block.cluster->members)
          .subspan(member_of(warp) - warp.index, block.cluster->sync.first_member(1));
  if (!block.cluster->allocations.empty() &&
      std::ranges::all_of(warps, &Cluster::Member::has_exited)) {
    for (std::size_t left = block.cluster->allocations.size(); left > 0; --left) deallocate(block);
  }
  post({now + 1, Event::Kind::review, block.cluster, block.rank});
}

void AsyncUnit::note_cluster_arrival(const Block& block, bool completes) const {
  Cluster& cluster = *block.cluster;
  cluster.last_arrival = std::max(cluster.last_arrival, now_);
  if (!completes) return;
  cluster.barrier_opens = cluster.last_arrival + gpu_.cluster.latency;
  for (int rank = 0; rank < kMaxClusterBlocks && cluster.units[rank] != nullptr; ++rank)
    cluster.units[rank]->post({cluster.barrier_opens, Event::Kind::review, block.cluster, rank});
}

AsyncUnit::Delay AsyncUnit::multiply(Warp& warp, const Instruction& instruction) {
  Cluster::Member& member = state_of(warp);
  if (member.is_in_group || warp.operation->wgmma.cycles == 0)
    return {start_product(warp, instruction), Stall::gmma};
  member.first_wgmma = &instruction;
  return {start_group(warp), Stall::gmma};
}

Cycle AsyncUnit::start_group(Warp& last) {
  const ClusterSync& sync = last.block->cluster->sync;
  const int first = member_of(last) - last.index % kWarpgroupWarps;
  const auto warpgroup =
      std::span(last.block->cluster->members)
          .subspan(first,
                   std::min(kWarpgroupWarps, sync.first_member(last.block->rank + 1) - first));
  const auto is_late = [](const Cluster::Member& member) {
    return member.first_wgmma == nullptr && !member.has_exited;
  };
  if (std::ranges::any_of(warpgroup, is_late)) return kNever;
  Cycle last_goes_on = 0;
  for (Cluster::Member& member : warpgroup) {
    const Instruction* wgmma = std::exchange(member.first_wgmma, nullptr);
    if (wgmma == nullptr) continue;
    const Cycle room = start_product(*member.warp, *wgmma);
    if (member.warp == &last) {
      last_goes_on = room;
    } else {
      listener_.on_wait_over(*member.warp, std::max(now_, room));
    }
  }
  return last_goes_on;
}

Cycle AsyncUnit::start_product(Warp& warp, const Instruction& instruction) {
  Cluster::Member& member = state_of(warp);
  Cycle room = 0;
  if (const ProductCost& cost = warp.operation->wgmma; cost.cycles > 0) {
    TensorQueue& queue = tensor_queues_[warp.sub_core];
    room = queue.add(cost, now_);
    member.is_in_group = true;
    member.wgmma_done = queue.free();
    warp.wgmma_admitted = queue.admitted();
    warp.tell(warp.last_pc, Activity::pipe, queue.free() - cost.cycles, queue.free());
  }
  if (instruction.opcode == Opcode::wgmma_commit || instruction.modifiers.commits) {
    const Block& block = *warp.block;
    member.is_in_group = false;
    const std::int64_t group = block.cluster->sync.commit(member_of(warp));
    Cluster::Member& leader = *(&member - warp.index % kWarpgroupWarps);
    Cycle& done = leader.groups_done[group % Cluster::kRecentGroups];
    done = std::max(done, member.wgmma_done);
    review(block.cluster, block.rank);
  }
  return room;
}

AsyncUnit::Delay AsyncUnit::use_tensor_memory(Warp& warp, const Instruction& instruction,
                                              const Step& step, Counters& counters) {
  const Block& block = *warp.block;
  if (is_tcgen05_work(instruction.opcode))
    return queue_tcgen05_work(warp, instruction, ProductWork::unpack(step.value), counters);
  if (instruction.opcode == Opcode::tmem_dealloc) deallocate(block);
  if (instruction.opcode != Opcode::tmem_alloc) return {};
  block.cluster->allocations.push_back({block.rank, step.value});
  if (instruction.modifiers.pair) {
    block.cluster->allocations.push_back({block.rank ^ 1, step.value});
    block.cluster->units[block.rank ^ 1]->tcgen05_.allocate_for_pair(step.value);
  }
  // On a GPU the warp polls the allocator, and sleeps in between.
  return {tcgen05_.allocate(warp, step.value) ? 0 : kNever, Stall::sleeping};
}

AsyncUnit::Delay AsyncUnit::queue_tcgen05_work(Warp& warp, const Instruction& instruction,
                                               const ProductWork& work, Counters& counters) {
  const Tcgen05Cost cost = tcgen05_cost(instruction, work, gpu_);
  const Block& block = *warp.block;
  Tcgen05Unit* peer =
      instruction.modifiers.pair ? &block.cluster->units[block.rank ^ 1]->tcgen05_ : nullptr;
  Cycle room = 0;
  for (int i = 0; i < work.count; ++i) {
    room = tcgen05_.add(cost, now_);
    if (peer != nullptr) peer->add(cost, now_);
  }
  const Cycle done = std::max(tcgen05_.free(), peer != nullptr ? peer->free() : 0);
  state_of(warp).tcgen05_done = done + cost.latency;
  const std::int64_t products = std::int64_t{work.count} * (peer != nullptr ? 2 : 1);
  counters.tcgen05_cycles += products * cost.product.cycles;
  counters.tensor_multiply_adds += products * cost.multiply_adds;
  warp.tell(warp.last_pc, Activity::pipe, done - Cycle{work.count} * cost.product.cycles, done);
  return {room, Stall::gmma};
}

void AsyncUnit::deallocate(const Block& block) {
  std::vector<Cluster::Allocation>& held = block.cluster->allocations;
  const auto latest =
      std::ranges::find(held.rbegin(), held.rend(), block.rank, &Cluster::Allocation::rank);
  if (latest == held.rend()) return;
  const int columns = latest->columns;
  held.erase(std::next(latest).base());
  tcgen05_.deallocate(columns, [&](Warp& waiter) { listener_.on_wait_over(waiter, now_ + 1); });
}

void AsyncUnit::commit_copies(Warp& warp, const Instruction& commit) {
  warp.scoreboard.hold(commit.control.read_counter, true);
  warp.scoreboard.hold(commit.control.write_counter, true);
  ++warp.queued_accesses;
  ++state_of(warp).bulk_groups;
  engine_.add({&commit, {}, &warp, warp.block->cluster, warp.block->rank}, now_);
}

void AsyncUnit::on_read(const CopyEngine::Job& commit, Cycle time) {
  post({.time = time,
        .kind = Event::Kind::group_read,
        .cluster = commit.cluster,
        .subject = member_of(*commit.warp),
        .commit = commit.instruction});
}

void AsyncUnit::end_copy_group(Cluster::Member& member, const Instruction& commit) {
  Warp& warp = *member.warp;
  warp.scoreboard.release(commit.control.read_counter, now_);
  warp.scoreboard.release(commit.control.write_counter, now_);
  --warp.queued_accesses;
  --member.bulk_groups;
  if (member.bulk_wait == nullptr || !has_few_groups(member, *member.bulk_wait))
    return listener_.on_progress(warp);
  member.bulk_wait = nullptr;
  listener_.on_wait_over(warp, now_);
}

void AsyncUnit::on_landed(const CopyEngine::Job& job) {
  // Data from L2 reaches all its SMs together, whereas a signal crosses from this one.
  const bool from_l2 = job.instruction->address.space == Space::global;
  for_each_landing(*job.instruction, job.copy, [&](const Signal& signal, int /*rank*/) {
    const bool overlaps = from_l2 && signal.rank() != job.rank;
    send(job.cluster, signal, std::max(now_, job.time - (overlaps ? gpu_.cluster.latency : 0)));
  });
}

AsyncUnit::Delay AsyncUnit::wait(Warp& warp, const Instruction& instruction, const Step& step) {
  const std::shared_ptr<Cluster>& cluster = warp.block->cluster;
  const int member = member_of(warp);
  const Opcode opcode = instruction.opcode;
  const bool on_mbarrier = waits_for_mbarrier(opcode);
  cluster->sync.begin_wait(member, instruction,
                           warp.buffer.take_signals(on_mbarrier ? step.value : 0));
  if (cluster->sync.try_end_wait(member))
    return {on_mbarrier ? 0 : release_time(*cluster, member, opcode), stall_of(opcode)};

  cluster->members[member].may_fail = (step.flags & TraceEvent::may_fail) != 0;
  cluster->members[member].gives_up = kNever;
  cluster->members[member].waits_since = now_;
  cluster->members[member].polls = (step.flags & Step::kDiverged) != 0;
  const bool at_once = (step.flags & TraceEvent::at_once) != 0;
  start_time_limit(cluster, member, now_ + (at_once ? 1 : gpu_.mbarrier.time_limit));
  return {kNever, stall_of(opcode)};
}

Cycle AsyncUnit::release_time(const Cluster& cluster, int member, Opcode wait) const {
  if (wait == Opcode::cluster_wait) return cluster.barrier_opens;
  if (wait == Opcode::setmaxnreg) return now_;
  if (wait != Opcode::wgmma_wait) {
    if (wait == Opcode::mbarrier_test) return now_;
    const Cluster::Member& waiter = cluster.members[member];
    const Cycle asleep = now_ - waiter.waits_since;
    return waiter.waits_since +
           round_up<Cycle>(asleep, waiter.polls ? gpu_.mbarrier.poll_interval : 1) +
           waiter.warp->operation->latency;
  }
  const std::int64_t group = cluster.sync.awaited_group(member);
  if (group <= 0) return 0;
  const int leader = member - cluster.members[member].warp->index % kWarpgroupWarps;
  return cluster.members[leader].groups_done[group % Cluster::kRecentGroups] + gpu_.wgmma.latency;
}

void AsyncUnit::start_time_limit(const std::shared_ptr<Cluster>& cluster, int member, Cycle time) {
  Cluster::Member& waiter = cluster->members[member];
  if (!waiter.may_fail || waiter.gives_up != kNever || !cluster->sync.may_give_up(member)) return;
  waiter.gives_up = time;
  post({time, Event::Kind::time_limit, cluster, member});
}

void AsyncUnit::review(const std::shared_ptr<Cluster>& cluster, int rank, Cycle delay) {
  ClusterSync& sync = cluster->sync;
  for (int member = sync.first_member(rank); member < sync.first_member(rank + 1); ++member) {
    const Instruction* wait = sync.wait_of(member);
    if (wait == nullptr) continue;
    if (sync.try_end_wait(member)) {
      listener_.on_wait_over(*cluster->members[member].warp,
                             std::max(now_, release_time(*cluster, member, wait->opcode)) + delay);
    } else {
      start_time_limit(cluster, member, now_ + 1);
    }
  }
}

void AsyncUnit::send(const std::shared_ptr<Cluster>& cluster, const Signal& signal, Cycle time) {
  AsyncUnit& unit = *cluster->units[signal.rank()];
  unit.post({.time = time + (&unit == this ? 0 : gpu_.cluster.latency),
             .cluster = cluster,
             .signal = signal});
}

void AsyncUnit::post(Event event) {
  event.order = next_order_++;
  next_event_ = std::min(next_event_, event.time);
  events_.push(std::move(event));
}

[[gnu::noinline]] void AsyncUnit::step(Cycle now) {
  now_ = now;
  if (engine_.next_event() <= now) engine_.step(now);
  while (!events_.empty() && events_.top().time <= now) {
    const Event event = events_.top();
    events_.pop();
    handle(event);
  }
  find_next_event();
}

void AsyncUnit::handle(const Event& event) {
  ClusterSync& sync = event.cluster->sync;
  Cluster::Member& member = event.cluster->members[event.subject];
  switch (event.kind) {
    case Event::Kind::signal:
      if (sync.signal(event.signal)) review(event.cluster, event.signal.rank());
      return;
    case Event::Kind::review:
      return review(event.cluster, event.subject);
    case Event::Kind::group_read:
      return end_copy_group(member, *event.commit);
    case Event::Kind::time_limit:
      if (is_stale(event)) return;
      member.warp->buffer.fail_wait(sync.give_up(event.subject));
      return listener_.on_wait_over(*member.warp, now_);
  }
}

[[gnu::noinline]] void AsyncUnit::take_responses(Cycle now) {
  now_ = now;
  engine_.take_responses(now);
}

bool AsyncUnit::is_stale(const Event& event) {
  return event.kind == Event::Kind::time_limit &&
         (event.cluster->sync.wait_of(event.subject) == nullptr ||
          event.cluster->members[event.subject].gives_up != event.time);
}

void AsyncUnit::find_next_event() {
  while (!events_.empty() && is_stale(events_.top())) events_.pop();
  next_event_ = std::min(engine_.next_event(), events_.empty() ? kNever : events_.top().time);
}

std::string describe_cluster_waits(const Block& block, const Program& program) {
  if (block.cluster == nullptr) return "";
  const ClusterSync& sync = block.cluster->sync;
  std::string text;
  for (int member = sync.first_member(block.rank); member < sync.first_member(block.rank + 1);
       ++member) {
    if (sync.wait_of(member) == nullptr) continue;
    const Warp& warp = *block.cluster->members[member].warp;
    text += fmt::format("\n  warp {} waits {}: {}", warp.index, sync.describe_wait(member),
                        describe_instruction(program, warp.last_pc));
  }
  return text;
}

}  // namespace hgemmsim::timing
