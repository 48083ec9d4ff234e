#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/sync/mbarrier.hpp"

namespace hgemmsim {

constexpr int kWarpgroupWarps = 4;

/// Whether a warp that issues it must be held until ClusterSync lets it go.
constexpr bool awaits_others(Opcode opcode) {
  return opcode == Opcode::mbarrier_try || opcode == Opcode::mbarrier_test ||
         opcode == Opcode::wgmma_wait || opcode == Opcode::cluster_wait ||
         opcode == Opcode::setmaxnreg;
}

/// Whether it is a setmaxnreg that takes effect: one with Reduction::inc or Reduction::dec.
inline bool uses_register_pool(const Instruction& instruction) {
  const Reduction direction = instruction.modifiers.reduction;
  return instruction.opcode == Opcode::setmaxnreg &&
         (direction == Reduction::inc || direction == Reduction::dec);
}

/// The registers of a thread before any setmaxnreg. They are allocated in units of 8.
inline std::uint32_t initial_registers(const Program& program) {
  return round_up(program.registers, 8U);
}

/// The mbarriers, the barrier, the warpgroups and the register pools of one cluster, for whoever
/// drives its trace. It knows what each warp waits for, and nothing of time. A block on its own is
/// a cluster of one.
class ClusterSync {
 public:
  ClusterSync(const Program& program, const Launch& launch);

  /// Its members are the warps of all its blocks, numbered by rank first.
  int members() const { return static_cast<int>(members_.size()); }
  int first_member(int rank) const { return rank * block_warps_; }

  /// Returns whether a phase ended.
  bool signal(const Signal& signal);
  /// These return whether the cluster barrier is complete now and was not before.
  bool arrive(int member);
  bool exit(int member);
  /// Returns the number of the group of wgmma that this ends, counting from 1.
  std::int64_t commit(int member) { return ++members_[member].groups; }

  /// `phases` are the signals of an mbarrier wait. A setmaxnreg.dec frees its registers at
  /// once, which may end the waits of other warps of the block.
  void begin_wait(int member, const Instruction& wait, std::span<const Signal> phases);
  /// Null if the member does not wait.
  const Instruction* wait_of(int member) const { return members_[member].wait; }
  /// The last group of wgmma that a wait for them is about; not above 0 if there is none.
  std::int64_t awaited_group(int member) const { return members_[member].awaited; }
  /// Ends the wait if what it waits for has happened.
  bool try_end_wait(int member);

  /// False once the warp has failed so often, with no phase ending in its block, that it must be
  /// spinning. It is then best held, so that a hang comes to a stop.
  bool may_give_up(int member) const { return members_[member].failures < kMaxFailures; }
  /// Ends an mbarrier wait, and returns the lanes for which it fails.
  LaneMask give_up(int member);

  /// "for the cluster barrier, which ..."
  std::string describe_wait(int member) const;

 private:
  static constexpr int kMaxFailures = 256;

  struct Member {
    std::int64_t arrivals = 0, groups = 0;  ///< Beyond any wait once it has exited.
    const Instruction* wait = nullptr;
    std::int64_t awaited = 0;  ///< The arrivals or the groups that the others must reach.
    std::vector<Signal> phases;
    int failures = 0;
    std::int64_t registers = 0;  ///< A thread's.
  };

  Mbarrier mbarrier_at(std::uint32_t address) const;
  LaneMask failing_lanes(const Member& member) const;
  /// The warps that a wait for the cluster or for a group of wgmma still lacks.
  int missing_warps(int member) const;
  bool recount_arrivals();
  /// Moves registers between a warp and its block's pool, unless the pool has too few.
  bool try_set_registers(int member, const Instruction& setmaxnreg);

  int block_warps_;
  std::vector<Member> members_;
  std::map<std::uint32_t, Mbarrier> mbarriers_;
  /// For each block, the registers that its warps have freed, counted for one thread of each warp.
  std::vector<std::int64_t> free_registers_;
  std::int64_t arrivals_of_all_ = 0;
};

}  // namespace hgemmsim
