#include "sim/sync/cluster_sync.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "sim/isa/operand_access.hpp"

namespace hgemmsim {

ClusterSync::ClusterSync(const Program& program, const Launch& launch)
    : block_warps_(launch.warps_per_block()),
      members_(launch.cluster.count() * block_warps_, {.registers = initial_registers(program)}),
      barrier_(members()),
      free_registers_(launch.cluster.count()) {
  for (const Signal& startup : startup_signals(program, static_cast<int>(launch.cluster.count())))
    signal(startup);
}

bool ClusterSync::signal(const Signal& signal) {
  if (!mbarriers_[signal.barrier].apply(signal)) return false;
  for (Member& member : std::span(members_).subspan(first_member(signal.rank()), block_warps_))
    member.failures = 0;
  return true;
}

bool ClusterSync::exit(int member) {
  members_[member].groups = std::numeric_limits<std::int64_t>::max();
  return barrier_.exit(member);
}

bool ClusterSync::try_set_registers(int member, const Instruction& setmaxnreg) {
  if (!uses_register_pool(setmaxnreg)) return true;
  std::int64_t& held = members_[member].registers;
  std::int64_t& pool = free_registers_[member / block_warps_];
  const std::int64_t more = static_cast<std::uint32_t>(setmaxnreg.sources.at(0).value) - held;
  if (more > pool) return false;
  pool -= more;
  held += more;
  return true;
}

void ClusterSync::begin_wait(int member, const Instruction& wait, std::span<const Signal> phases) {
  Member& waiter = members_[member];
  waiter.wait = &wait;
  waiter.phases.assign(phases.begin(), phases.end());
  waiter.awaited = wait.opcode == Opcode::wgmma_wait
                       ? waiter.groups - static_cast<std::uint32_t>(wait.sources.at(0).value)
                       : barrier_.phase_of(member);
  if (wait.modifiers.register_change == RegisterChange::decrease) try_set_registers(member, wait);
}

bool ClusterSync::try_end_wait(int member) {
  Member& waiter = members_[member];
  const Opcode opcode = waiter.wait->opcode;
  bool over = false;
  if (opcode == Opcode::setmaxnreg) {
    over = try_set_registers(member, *waiter.wait);
  } else {
    over = waits_for_mbarrier(opcode) ? failing_lanes(waiter) == 0 : missing_warps(member) == 0;
  }
  if (over) waiter.wait = nullptr;
  return over;
}

LaneMask ClusterSync::give_up(int member) {
  Member& waiter = members_[member];
  waiter.wait = nullptr;
  ++waiter.failures;
  return failing_lanes(waiter);
}

Mbarrier ClusterSync::mbarrier_at(std::uint32_t address) const {
  const auto found = mbarriers_.find(address);
  return found == mbarriers_.end() ? Mbarrier{} : found->second;
}

LaneMask ClusterSync::failing_lanes(const Member& member) const {
  LaneMask lanes = 0;
  for (const Signal& phase : member.phases)
    lanes |= mbarrier_at(phase.barrier).has_ended(phase) ? 0 : phase.lanes;
  return lanes;
}

int ClusterSync::missing_warps(int member) const {
  const Member& waiter = members_[member];
  if (waiter.wait->opcode == Opcode::cluster_wait) return barrier_.missing_warps(waiter.awaited);
  const auto behind = [&](std::int64_t count) { return count < waiter.awaited; };
  const int first_warp = member % block_warps_ / kWarpgroupWarps * kWarpgroupWarps;
  const auto warpgroup =
      std::span(members_).subspan(first_member(member / block_warps_) + first_warp,
                                  std::min(kWarpgroupWarps, block_warps_ - first_warp));
  return static_cast<int>(std::ranges::count_if(warpgroup, behind, &Member::groups));
}

std::string ClusterSync::describe_wait(int member) const {
  const Member& waiter = members_[member];
  if (waiter.wait->opcode == Opcode::setmaxnreg) {
    const auto wanted = static_cast<std::int64_t>(waiter.wait->sources.at(0).value);
    return fmt::format(
        "for setmaxnreg to raise a thread's registers from {} to {}, which takes {} from the "
        "block's pool of {}",
        waiter.registers, wanted, (wanted - waiter.registers) * kWarpSize,
        free_registers_[member / block_warps_] * kWarpSize);
  }
  for (const Signal& phase : waiter.phases) {
    const Mbarrier barrier = mbarrier_at(phase.barrier);
    if (barrier.has_ended(phase)) continue;
    const std::string name = fmt::format("for the phase of parity {} of the mbarrier at {:#x}",
                                         phase.count, phase.barrier & kSharedOffsetMask);
    if (barrier.expected == 0) return name + ", which was not initialised";
    if (barrier.bytes < 0) {
      return fmt::format("{}, which has received {} more bytes than it was told to expect", name,
                         -barrier.bytes);
    }
    return fmt::format("{}, which lacks {} of {} arrivals and {} bytes", name, barrier.pending,
                       barrier.expected, barrier.bytes);
  }
  return fmt::format(
      "for {}, which {} warps have not reached",
      waiter.wait->opcode == Opcode::cluster_wait ? "the cluster barrier" : "a group of wgmma",
      missing_warps(member));
}

}  // namespace hgemmsim
