#include "sim/analysis/happens_before.hpp"

#include <algorithm>
#include <span>

#include "sim/isa/operand_access.hpp"
#include "sim/sync/cluster_sync.hpp"
#include "sim/trace/bulk_copy.hpp"

namespace hgemmsim::analysis {

void VectorClock::learn(Epoch epoch) {
  if (times_.size() <= epoch.agent) times_.resize(epoch.agent + 1);
  times_[epoch.agent] = std::max(times_[epoch.agent], epoch.time);
}

void VectorClock::learn(const VectorClock& other) {
  for (std::uint32_t agent = other.times_.size(); agent-- > 0;) learn({agent, other.times_[agent]});
}

HappensBefore::HappensBefore(const Program& program, int blocks, int block_warps)
    : block_warps_(block_warps),
      members_(blocks * block_warps),
      blocks_(blocks, {.barriers = BlockBarriers<int>(block_warps)}),
      cluster_barrier_(blocks * block_warps) {
  for (int member = 0; member < std::ssize(members_); ++member)
    members_[member].clock.learn(now(member));
  for (const Signal& startup : startup_signals(program, blocks)) signal(startup);
}

Epoch HappensBefore::group_epoch(int member, AsyncKind kind, std::uint32_t group) const {
  // A wgmma wait covers the whole warpgroup's operations, so its warps share one agent.
  const int owner =
      kind == AsyncKind::wgmma ? member - member % block_warps_ % kWarpgroupWarps : member;
  const Member& warp = members_[member];
  std::uint32_t time = group;
  if (kind == AsyncKind::copies)
    time = group < warp.copy_time_of_group.size() ? warp.copy_time_of_group[group] : warp.copy_time;
  return {agent_of(owner, static_cast<int>(kind)), time};
}

HappensBefore::Phases& HappensBefore::mbarrier(std::uint32_t address) {
  const auto [entry, is_new] = mbarriers_.try_emplace(address);
  if (is_new) entry->second.completed.agent = members_.size() * kRoles + mbarriers_.size();
  return entry->second;
}

Epoch HappensBefore::epoch(int member, const Instruction& instruction, std::uint32_t barrier) {
  const auto in_open_group = [&](AsyncKind kind) {
    return group_epoch(member, kind, members_[member].groups.open(kind));
  };
  if (instruction.opcode == Opcode::cp_async) return in_open_group(AsyncKind::copies);
  if (instruction.opcode == Opcode::wgmma) return in_open_group(AsyncKind::wgmma);
  if (is_tcgen05_work(instruction.opcode)) return tcgen05_epoch(member);
  if (!copies_in_bulk(instruction.opcode) && instruction.opcode != Opcode::cluster_cancel)
    return now(member);
  if (instruction.copy_to.space != Space::shared) return in_open_group(AsyncKind::bulk_stores);
  const Epoch completed = mbarrier(barrier).completed;
  return {completed.agent, completed.time + 1};
}

void HappensBefore::resume(int member) {
  Member& warp = members_[member];
  for (const SharedClock& other : warp.awaited) warp.clock.learn(*other);
  warp.awaited.clear();
}

void HappensBefore::advance(int member) {
  ++members_[member].time;
  members_[member].clock.learn(now(member));
}

void HappensBefore::release(int member, VectorClock& into) {
  into.learn(members_[member].clock);
  advance(member);
}

/// The fence covers every store that is ordered before it, whichever warp made it.
void HappensBefore::pass_proxy_fence(int member) {
  VectorClock& clock = members_[member].clock;
  for (int writer = 0; writer < std::ssize(members_); ++writer)
    clock.learn(fenced(clock.latest(agent_of(writer, kWarp))));
  advance(member);
}

void HappensBefore::begin(int member, const Instruction& instruction, const TraceEvent& event) {
  if (instruction.control.wait_mask == 0 && !commits_or_awaits_group(instruction)) return;
  Member& warp = members_[member];
  warp.groups.follow_waits(instruction, event.enabled != 0);
  for (const AsyncKind kind : kAsyncKinds)
    warp.clock.learn(group_epoch(member, kind, warp.groups.awaited(kind)));
}

void HappensBefore::end(int member, const Instruction& instruction, const TraceEvent& event,
                        const LaneAddresses* entries, const BulkCopy* copies) {
  const Opcode opcode = instruction.opcode;
  Member& warp = members_[member];
  if ((event.flags & TraceEvent::arrives) != 0)
    return arrive(member, instruction, BarrierArrival::unpack(event.value));
  if (event.enabled != 0) {
    warp.groups.follow_commit(instruction);
    if (opcode == Opcode::cp_async_commit) warp.copy_time_of_group.push_back(warp.copy_time++);
    if (instruction.modifiers.async_proxy) pass_proxy_fence(member);
  }
  if ((event.flags & TraceEvent::signals) == 0) return;

  if (uses_mbarrier(opcode)) use_mbarriers(member, instruction, event, entries);
  if (opcode == Opcode::cluster_arrive) {
    cluster_barrier_.arrive(member);
    release(member, *cluster_arrivals_[cluster_barrier_.phase_of(member) % 2]);
  }
  if (opcode == Opcode::cluster_wait)
    warp.awaited.push_back(cluster_arrivals_[cluster_barrier_.phase_of(member) % 2]);
  if (!copies_in_bulk(opcode) || instruction.copy_to.space != Space::shared) return;
  for (const BulkCopy& copy : std::span(copies, event.value))
    for_each_landing(instruction, copy,
                     [&](const Signal& landing, int /*rank*/) { signal(landing); });
}

void HappensBefore::use_mbarriers(int member, const Instruction& instruction,
                                  const TraceEvent& event, const LaneAddresses* entries) {
  std::vector<Signal> signals;
  append_signals(instruction, event.enabled, entries, signals);
  for (const Signal& one : signals) {
    Phases& phases = mbarrier(one.barrier);
    if (one.kind == Signal::Kind::wait) {
      members_[member].awaited.push_back(phases.ended[one.count != 0 ? 1 : 0]);
      continue;
    }
    if (instruction.modifiers.after_copies) {
      phases.arrivals.learn(
          {agent_of(member, static_cast<int>(AsyncKind::copies)), members_[member].copy_time++});
    }
    if (instruction.modifiers.after_products) phases.arrivals.learn(tcgen05_epoch(member));
    if (one.kind != Signal::Kind::init) release(member, phases.arrivals);
    signal(one);
  }
  if (instruction.modifiers.after_products) ++members_[member].tcgen05_time;
}

void HappensBefore::signal(const Signal& signal) {
  Phases& phases = mbarrier(signal.barrier);
  const bool parity = phases.state.parity;
  if (!phases.state.apply(signal)) return;
  ++phases.completed.time;
  phases.arrivals.learn(phases.completed);
  *phases.ended[parity ? 1 : 0] = phases.arrivals;
}

void HappensBefore::arrive(int member, const Instruction& instruction, BarrierArrival arrival) {
  Block& block = blocks_[member / block_warps_];
  SharedClock& arrivals = block.arrivals[arrival.barrier];
  if (arrivals == nullptr) arrivals = std::make_shared<VectorClock>();
  release(member, *arrivals);
  if (instruction.opcode != Opcode::bar_arrive) members_[member].awaited.push_back(arrivals);
  block.barriers.arrive(arrival);
  release_barriers(block);
}

void HappensBefore::release_barriers(Block& block) {
  block.barriers.release_completed([&](const auto& completed) {
    const SharedClock arrivals = std::move(block.arrivals[completed.barrier]);
    if (completed.is_for_all_warps) arrivals->learn(block.exited);
  });
}

void HappensBefore::exit(int member) {
  Block& block = blocks_[member / block_warps_];
  release(member, block.exited);
  block.barriers.exit_warp();
  release_barriers(block);
}

void HappensBefore::release_at(int member, std::uint32_t address) {
  release(member, flags_[address]);
}

void HappensBefore::acquire_at(int member, std::uint32_t address) {
  if (const auto flag = flags_.find(address); flag != flags_.end())
    members_[member].clock.learn(flag->second);
}

}  // namespace hgemmsim::analysis
