// The control instructions of a Warp: branches, reconvergence and barriers.
#include <fmt/format.h>

#include <algorithm>

#include "sim/functional/warp.hpp"
#include "sim/isa/control_flow.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/source_place.hpp"
#include "sim/sync/cluster_sync.hpp"

namespace hgemmsim::functional {

/// Executes a control instruction. Returns false if the chunk must end.
bool Warp::run_control(TraceEvent& event) {
  if (is_asynchronous(instruction().opcode)) return run_asynchronous(event);
  switch (instruction().opcode) {
    case Opcode::bra:
      branch(event);
      return !launch().independent_warps || !took_back_edge();
    case Opcode::call:
      instruction().sources.empty() ? branch(event) : jump_by_lane(event);
      break;
    case Opcode::brx:
    case Opcode::ret:
      jump_by_lane(event);
      break;
    case Opcode::exit:
      enabled_ &= predicate(detail().operands[0]);
      event.enabled = static_cast<LaneMask>(enabled_ >> event.first_lane());
      paths_.exit(enabled_);
      path_.lanes &= ~enabled_;
      break;
    case Opcode::trap:
      throw LaneFault{first_lane(), "traps"};
    case Opcode::bar_sync:
    case Opcode::bar_arrive:
    case Opcode::bar_red:
      return !arrive(event) || instruction().opcode == Opcode::bar_arrive;
    case Opcode::warp_sync:
      if (independent_) synchronise_lanes();
      break;
    case Opcode::nanosleep:
      event.value = std::min<U32>(first_lane_of(detail().operands[0]), UINT16_MAX);
      [[fallthrough]];
    case Opcode::yield:
      if (independent_ && enabled_ != paths_.live()) park_enabled(State::yielded);
      break;
    default:
      if (!code_->joins_implicitly) converge();
  }
  return true;
}

bool Warp::run_asynchronous(TraceEvent& event) {
  const Opcode opcode = instruction().opcode;
  if (copies_in_bulk(opcode))
    event.value = std::popcount(acting_lanes(instruction(), event.enabled));
  // Another path of this warp may be the one that completes the phase, so the wait must not block.
  if (waits_for_mbarrier(opcode) && paths_.has_other_work()) event.flags |= TraceEvent::at_once;
  if (opcode == Opcode::cluster_arrive &&
      !gather_lanes(kBlockBarriers, enabled_ | paths_.lanes_at_barrier(kBlockBarriers)))
    event.flags = 0;
  return !awaits_others(opcode);
}

/// Parks the enabled lanes at a barrier until `arrived` covers all live lanes. Returns whether the
/// warp has arrived.
bool Warp::gather_lanes(U32 barrier, WarpMask arrived) {
  if (!independent_ || enabled_ == paths_.live()) return true;
  park_enabled(State::at_barrier, barrier);
  if (arrived != paths_.live()) return false;
  paths_.leave_barrier(barrier);
  return true;
}

void Warp::park_enabled(State state, U32 key) {
  paths_.park({path_.pc, enabled_}, state, key);
  path_.lanes &= ~enabled_;
}

void Warp::branch(TraceEvent& event) {
  const Instruction& jump = instruction();
  const Slot condition = detail().operands[0];
  WarpMask taken = enabled_;
  if (jump.modifiers.branch_test == BranchTest::none) {
    taken &= predicate(condition);
  } else {
    const bool converged = (first_lane_of(condition) & paths_.live()) == enabled_ &&
                           (enabled_ & ~predicate(detail().operands[1])) == 0;
    if (converged != (jump.modifiers.branch_test == BranchTest::converged)) taken = 0;
  }
  if (taken == 0) return;
  if (jump.modifiers.any_lane) {
    // The compiler has shown only that 32 lanes agree.
    for (const WarpMask half : {WarpMask{kAllLanes}, ~WarpMask{kAllLanes}}) {
      if ((taken & half) != 0) taken |= active_ & half;
    }
  }
  if (jump.target == pc_) {
    throw LaneFault{std::countr_zero(taken), "hangs: it branches to the same instruction forever",
                    KernelFault::Kind::hang};
  }

  const bool splits = taken != path_.lanes;
  const U32 reconvergence = detail().reconvergence;
  if (code_->joins_implicitly && (splits || jump.opcode == Opcode::call) &&
      reconvergence != kProgramEnd && !paths_.has_join(reconvergence, path_.lanes)) {
    paths_.begin_join(reconvergence, path_.lanes);
  }
  if (splits) {
    event.flags |= TraceEvent::diverged;
    paths_.park({jump.target, taken}, State::ready);
    path_.lanes &= ~taken;
  } else {
    path_.pc = jump.target;
  }
}

void Warp::jump_by_lane(TraceEvent& event) {
  const std::vector<Instruction>& code = launch().program.instructions;
  const Instruction& jump = instruction();
  const auto offset_of = [&](int lane) { return value_in_lane(detail().operands[0], lane); };
  const bool returns = jump.opcode == Opcode::ret;
  const U32 reconvergence = detail().reconvergence;
  if (code_->joins_implicitly && !returns && reconvergence != kProgramEnd &&
      !paths_.has_join(reconvergence, path_.lanes)) {
    paths_.begin_join(reconvergence, path_.lanes);
  }
  for (WarpMask left = enabled_; left != 0;) {
    const int first = std::countr_zero(left);
    const U32 offset = offset_of(first);
    Path going{jump.target + offset / kInstructionBytes, 0};
    if (offset % kInstructionBytes != 0 || going.pc - 1 >= code.size() ||
        (returns && code[going.pc - 1].opcode != Opcode::call)) {
      throw LaneFault{first, returns
                                 ? fmt::format("returns to {:#x}, which follows no call", offset)
                                 : fmt::format("jumps to {:#x}, where no code starts", offset)};
    }
    for_each_bit(left, [&](int lane) {
      if (offset_of(lane) == offset) going.lanes |= WarpMask{1} << lane;
    });
    if (going.lanes != active_) event.flags |= TraceEvent::diverged;
    paths_.park(going, State::ready);
    left &= ~going.lanes;
  }
  path_.lanes &= ~enabled_;
}

void Warp::converge() {
  const U32 name = detail().operands[0];
  const Opcode opcode = instruction().opcode;
  enabled_ &= predicate(detail().operands[1]);
  if (opcode == Opcode::converge_begin) {
    paths_.begin_join(name, enabled_);
  } else if (opcode == Opcode::converge_leave) {
    paths_.leave_join(name, enabled_);
  } else if (opcode == Opcode::converge_save) {
    paths_.suspend_join(name, enabled_);
  } else if (opcode == Opcode::converge_restore) {
    paths_.resume_join(name, enabled_);
  } else if (!paths_.pass_join(name, enabled_)) {
    park_enabled(State::at_join, name);
  }
}

void Warp::synchronise_lanes() {
  const Row& masks = lower_.frame.row(detail().operands[0]);
  WarpMask wanted = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    wanted |= (enabled_ >> lane & 1) != 0 ? masks[lane] : 0;
  }
  if (instruction().modifiers.splits_by_mask && masks[first_lane()] != wanted) {
    // Groups with different masks go on one at a time.
    for (WarpMask left = enabled_; left != 0; left &= ~enabled_) {
      const int first = std::countr_zero(left);
      const WarpMask group = masks[first];
      enabled_ = left & (group | 1U << first);
      park_enabled(State::at_warp_sync, group);
    }
    return;
  }
  if ((wanted & paths_.live() & ~enabled_) != 0) park_enabled(State::at_warp_sync, wanted);
}

/// Executes a block barrier, and returns whether the warp as a whole has arrived. With a SIMT
/// stack, the arrival of any one path counts for the warp.
bool Warp::arrive(TraceEvent& event) {
  const std::array<Slot, 3>& operands = detail().operands;
  const U32 barrier = first_lane_of(operands[0]);
  const U32 threads = first_lane_of(operands[1]);
  const U32 warp_size = launch().launch.warp_size;
  const U32 block_threads = launch().launch.warps_per_block() * warp_size;
  if (barrier >= kBlockBarriers || threads % warp_size != 0 || threads > block_threads) {
    throw LaneFault{first_lane(),
                    fmt::format("asks for {} threads at barrier {}; barriers are numbered below {} "
                                "and count whole warps of the block, of {} lanes each",
                                threads, barrier, kBlockBarriers, warp_size)};
  }
  const WarpMask arrived = enabled_ | paths_.lanes_at_barrier(barrier);
  if (arrived != enabled_) require_aligned_barrier(barrier);
  if (!gather_lanes(barrier, arrived)) return false;
  if (instruction().opcode == Opcode::bar_red) {
    vote_ = {&instruction(), barrier, static_cast<U32>(std::popcount(arrived)),
             static_cast<U32>(std::popcount(arrived & predicate(operands[2])))};
  }
  event.flags |= TraceEvent::arrives;
  event.value =
      BarrierArrival{static_cast<int>(barrier), static_cast<int>(threads / warp_size)}.pack();
  return true;
}

/// The compiler assumes that the lanes of a warp pass __syncthreads together, and keeps values of
/// the whole warp in uniform registers across it.
void Warp::require_aligned_barrier(U32 barrier) const {
  const Program& program = launch().program;
  const Path others = paths_.first_at_barrier(barrier);
  const U32 other_pc = others.pc - 1;
  if (other_pc == pc_ || instruction().modifiers.unaligned ||
      program.instructions[other_pc].modifiers.unaligned)
    return;
  throw LaneFault{first_lane(),
                  fmt::format("finds lanes of one warp at different barriers: lanes {:#010x} wait "
                              "at {}. The threads of a warp must all execute the same "
                              "__syncthreads or bar.sync",
                              others.lanes, describe_instruction(program, other_pc))};
}

}  // namespace hgemmsim::functional
