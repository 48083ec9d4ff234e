#include "sim/views/happens_before.hpp"

#include <algorithm>
#include <span>

#include "sim/isa/operand_access.hpp"
#include "sim/trace/cluster_sync.hpp"

namespace hgemmsim::views {

void VectorClock::learn(Epoch epoch) {
  if (times_.size() <= epoch.agent) times_.resize(epoch.agent + 1);
  times_[epoch.agent] = std::max(times_[epoch.agent], epoch.time);
}

void VectorClock::learn(const VectorClock& other) {
  for (std::uint32_t agent = other.times_.size(); agent-- > 0;) learn({agent, other.times_[agent]});
}

HappensBefore::HappensBefore(int blocks, int block_warps)
    : block_warps_(block_warps), members_(blocks * block_warps), blocks_(blocks) {
  for (int member = 0; member < std::ssize(members_); ++member)
    members_[member].clock.learn(present(member, kWarp));
}

Epoch HappensBefore::present(int member, Role role) const {
  // A wait for wgmma is for those of the whole warpgroup, so its warps are one agent.
  const int owner = role == kWgmma ? member - member % block_warps_ % kWarpgroupWarps : member;
  return {static_cast<std::uint32_t>(owner * kRoles + role), members_[member].times[role]};
}

HappensBefore::Phases& HappensBefore::mbarrier(std::uint32_t address) {
  const auto [entry, is_new] = mbarriers_.try_emplace(address);
  if (is_new) entry->second.completed.agent = members_.size() * kRoles + mbarriers_.size();
  return entry->second;
}

Epoch HappensBefore::epoch(int member, const Instruction& instruction, std::uint32_t barrier) {
  const auto next = [](Epoch last) { return Epoch{last.agent, last.time + 1}; };
  if (instruction.opcode == Opcode::cp_async) return next(present(member, kCopies));
  if (instruction.opcode == Opcode::wgmma) return next(present(member, kWgmma));
  if (!copies_in_bulk(instruction.opcode)) return present(member, kWarp);
  return next(instruction.copy_to.space == Space::shared ? mbarrier(barrier).completed
                                                         : present(member, kBulkStores));
}

void HappensBefore::resume(int member) {
  Member& warp = members_[member];
  for (const SharedClock& other : warp.awaited) warp.clock.learn(*other);
  warp.awaited.clear();
}

void HappensBefore::release(int member, VectorClock& into) {
  Member& warp = members_[member];
  into.learn(warp.clock);
  ++warp.times[kWarp];
  warp.clock.learn(present(member, kWarp));
}

void HappensBefore::await_groups(int member, std::uint64_t counter, std::uint64_t left) {
  Member& warp = members_[member];
  if (counter >= warp.groups.size()) return;
  for (std::deque<Epoch>& held = warp.groups[counter]; held.size() > left; held.pop_front())
    warp.clock.learn(held.front());
}

void HappensBefore::commit(int member, Role role, const Control& control) {
  Member& warp = members_[member];
  ++warp.times[role];
  for (const std::uint8_t counter : {control.write_counter, control.read_counter}) {
    if (counter != kNoCounter && (role == kBulkStores || counter == control.write_counter))
      warp.groups[counter].push_back(present(member, role));
  }
}

void HappensBefore::begin(int member, const Instruction& instruction, const TraceEvent& event) {
  for_each_bit(unsigned{instruction.control.wait_mask},
               [&](int counter) { await_groups(member, counter, 0); });
  if (event.enabled == 0) return;
  const auto all_but = [&](Role role) {
    Epoch done = present(member, role);
    done.time -= std::min<std::uint64_t>(done.time, instruction.sources.at(0).value);
    members_[member].clock.learn(done);
  };
  if (instruction.opcode == Opcode::wait_counter)
    await_groups(member, instruction.sources.at(0).value, instruction.sources.at(1).value);
  if (instruction.opcode == Opcode::cp_bulk_wait) all_but(kBulkStores);
  if (instruction.opcode == Opcode::wgmma_wait) all_but(kWgmma);
}

void HappensBefore::end(int member, const Instruction& instruction, const TraceEvent& event,
                        const LaneAddresses* entries, const BulkCopy* copies) {
  const Opcode opcode = instruction.opcode;
  Member& warp = members_[member];
  if ((event.flags & TraceEvent::arrives) != 0) return arrive(member, instruction, event.value);
  if (opcode == Opcode::cp_async_commit && event.enabled != 0)
    commit(member, kCopies, instruction.control);
  if ((event.flags & TraceEvent::signals) == 0) return;

  if (uses_mbarrier(opcode)) use_mbarriers(member, instruction, event, entries);
  if (opcode == Opcode::cp_bulk_commit) commit(member, kBulkStores, instruction.control);
  if (opcode == Opcode::wgmma_commit || instruction.modifiers.commits) ++warp.times[kWgmma];
  if (opcode == Opcode::cluster_arrive)
    release(member, *cluster_barrier_[++warp.cluster_arrivals % 2]);
  if (opcode == Opcode::cluster_wait)
    warp.awaited.push_back(cluster_barrier_[warp.cluster_arrivals % 2]);
  if (!copies_in_bulk(opcode) || instruction.copy_to.space != Space::shared) return;
  for (const BulkCopy& copy : std::span(copies, event.value))
    for_each_landing(copy, [&](const Signal& landing) { signal(landing); });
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
      ++members_[member].times[kCopies];
      phases.arrivals.learn(present(member, kCopies));
    }
    if (one.kind != Signal::Kind::init) release(member, phases.arrivals);
    signal(one);
  }
}

void HappensBefore::signal(const Signal& signal) {
  Phases& phases = mbarrier(signal.barrier);
  const bool parity = phases.state.parity;
  if (!phases.state.apply(signal)) return;
  ++phases.completed.time;
  phases.arrivals.learn(phases.completed);
  *phases.ended[parity ? 1 : 0] = phases.arrivals;
}

void HappensBefore::arrive(int member, const Instruction& instruction, int value) {
  constexpr int kBarriers = 16;
  Block& block = blocks_[member / block_warps_];
  Barrier& barrier = block.barriers[value % kBarriers];
  if (barrier.count++ == 0) barrier.arrivals = std::make_shared<VectorClock>();
  barrier.expected = value / kBarriers;
  release(member, *barrier.arrivals);
  if (instruction.opcode != Opcode::bar_arrive)
    members_[member].awaited.push_back(barrier.arrivals);
  close_if_full(block, barrier);
}

void HappensBefore::close_if_full(Block& block, Barrier& barrier) const {
  if (barrier.count == 0 ||
      barrier.count < (barrier.expected != 0 ? barrier.expected : block_warps_ - block.exits))
    return;
  if (barrier.expected == 0) barrier.arrivals->learn(block.exited);
  barrier.count = 0;
}

void HappensBefore::exit(int member) {
  Block& block = blocks_[member / block_warps_];
  release(member, block.exited);
  ++block.exits;
  for (auto& [number, barrier] : block.barriers) close_if_full(block, barrier);
}

void HappensBefore::release_at(int member, std::uint32_t address) {
  release(member, flags_[address]);
}

void HappensBefore::acquire_at(int member, std::uint32_t address) {
  if (const auto flag = flags_.find(address); flag != flags_.end())
    members_[member].clock.learn(flag->second);
}

}  // namespace hgemmsim::views
