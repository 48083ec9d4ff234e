#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/isa/launch.hpp"
#include "sim/sync/cluster_barrier.hpp"
#include "sim/sync/mbarrier.hpp"

namespace hgemmsim {

constexpr int kWarpgroupWarps = 4;

/// Whether a warp that issues this opcode stalls until ClusterSync ends its wait.
constexpr bool awaits_others(Opcode opcode) {
  return opcode == Opcode::mbarrier_try || opcode == Opcode::mbarrier_test ||
         opcode == Opcode::wgmma_wait || opcode == Opcode::cluster_wait ||
         opcode == Opcode::setmaxnreg;
}

/// Whether the instruction is setmaxnreg.inc or setmaxnreg.dec. Other forms have no effect.
inline bool uses_register_pool(const Instruction& instruction) {
  return instruction.modifiers.register_change != RegisterChange::none;
}

/// The registers of a thread before any setmaxnreg. They are allocated in units of 8.
inline std::uint32_t initial_registers(const Program& program) {
  return round_up(program.registers, 8U);
}

/// Tracks what each warp of a thread block cluster waits for: an mbarrier, the cluster barrier,
/// its warpgroup's wgmma commits, or registers from its block's pool. It has no notion of time, so
/// timed and untimed runs share it. A launch without clusters has clusters of one block.
///
/// A member is a warp, numbered across the cluster: rank * warps per block + warp.
class ClusterSync {
 public:
  ClusterSync(const Program& program, const Launch& launch);

  int members() const { return static_cast<int>(members_.size()); }
  int first_member(int rank) const { return rank * block_warps_; }

  /// Applies an mbarrier operation. Returns whether it completed a phase.
  bool signal(const Signal& signal);
  /// Both return whether they completed a phase of the cluster barrier.
  bool arrive(int member) { return barrier_.arrive(member); }
  bool exit(int member);
  /// wgmma.commit_group. Returns the number of the committed group, counting from 1.
  std::int64_t commit(int member) { return ++members_[member].groups; }

  /// `phases` are the operations of an mbarrier wait. A setmaxnreg.dec frees its registers at
  /// once, which may end the waits of other warps of the block.
  void begin_wait(int member, const Instruction& wait, std::span<const Signal> phases);
  /// The instruction at which the member waits, or null.
  const Instruction* wait_of(int member) const { return members_[member].wait; }
  /// The newest group that the member's wgmma.wait_group covers; 0 or less if it covers none.
  std::int64_t awaited_group(int member) const { return members_[member].awaited; }
  /// Ends the member's wait if its condition holds, and returns whether it did.
  bool try_end_wait(int member);

  /// Whether the member's mbarrier wait may time out. A warp that has timed out often, with no
  /// phase completing in its block, is spinning; stalling it turns a livelock into a reported hang.
  bool may_give_up(int member) const { return members_[member].failures < kMaxFailures; }
  /// Ends an mbarrier wait by timeout, and returns the lanes whose phase is incomplete.
  LaneMask give_up(int member);

  /// The words that follow "waits" in a hang report: "for the cluster barrier, which ..."
  std::string describe_wait(int member) const;

 private:
  static constexpr int kMaxFailures = 256;

  struct Member {
    std::int64_t groups = 0;  ///< Committed wgmma groups; the maximum once the warp has exited.
    const Instruction* wait = nullptr;
    std::int64_t awaited = 0;  ///< The cluster barrier phase or wgmma group that it waits for.
    std::vector<Signal> phases;
    int failures = 0;            ///< Timeouts since a phase last completed in its block.
    std::int64_t registers = 0;  ///< Per thread.
  };

  Mbarrier mbarrier_at(std::uint32_t address) const;
  LaneMask failing_lanes(const Member& member) const;
  /// The warps that have yet to reach the cluster barrier phase or wgmma group being waited for.
  int missing_warps(int member) const;
  /// Moves registers between a warp and its block's pool, unless the pool has too few.
  bool try_set_registers(int member, const Instruction& setmaxnreg);

  int block_warps_;
  std::vector<Member> members_;
  ClusterBarrier barrier_;
  std::map<std::uint32_t, Mbarrier> mbarriers_;
  /// For each block, the registers that its warps have freed, counted for one thread of each warp.
  std::vector<std::int64_t> free_registers_;
};

}  // namespace hgemmsim
