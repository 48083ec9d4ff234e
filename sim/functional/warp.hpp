#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "sim/functional/checks/warp_checker.hpp"
#include "sim/functional/decoded_program.hpp"
#include "sim/functional/warp_paths.hpp"
#include "sim/sync/block_barriers.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim::functional {

/// A warp's contribution to a bar.red at which it is still waiting.
struct BarrierVote {
  const Instruction* instruction = nullptr;  ///< Null if there is none.
  U32 barrier = 0;
  U32 threads = 0;
  U32 true_votes = 0;
};

/// The functional model of a warp: an interpreter that executes its instructions and emits their
/// trace events.
class Warp {
 public:
  /// Prepares to run from the start, with all registers zero.
  void reset(const DecodedProgram& code, BlockState& block, int index);

  /// As BlockTrace::next, BlockTrace::resolve and BlockTrace::fail_wait.
  void run(TraceChunk& chunk);
  void resolve(Cycle issued);
  void fail_wait(LaneMask lanes);
  bool awaits_order() const { return (code_->ops[pc_].flags & TraceEvent::ordered) != 0; }

  const BarrierVote& vote() const { return vote_; }
  void end_vote(U32 result);

  // The rest serves IndependentWarp, whose chunks also end at each backward branch.

  /// Whether the last instruction was a backward branch that all active lanes took.
  bool took_back_edge() const {
    return instruction().opcode == Opcode::bra && path_.pc <= pc_ && path_.lanes != 0;
  }
  LaneMask active_lanes() const { return static_cast<LaneMask>(path_.lanes); }
  std::span<Row> registers() { return lower_.registers; }
  std::span<const LaneMask> predicates() const { return lower_.predicates; }
  void log_comparisons(std::vector<Comparison>* log) { lower_.frame.comparisons = log; }

  struct Checkpoint {
    Path path;
    U32 pc = 0;
    WarpPaths paths;
    std::vector<Row> registers;
    std::vector<LaneMask> predicates;
  };
  Checkpoint checkpoint() const {
    return {path_, pc_, paths_, lower_.registers, lower_.predicates};
  }
  void restore(const Checkpoint& checkpoint);

 private:
  using State = WarpPaths::State;

  /// The state of up to 32 lanes, on which a step operates at once.
  struct Half {
    Frame frame;
    WarpChecker checker;
    std::vector<Row> registers;
    std::vector<LaneMask> predicates;

    void reset(const DecodedProgram& code, BlockState& block, int warp, int first_lane);
  };

  const LaunchState& launch() const { return *lower_.frame.block->launch; }
  const Instruction& instruction() const { return launch().program.instructions[pc_]; }
  const OpDetail& detail() const { return code_->details[pc_]; }

  // These read the whole warp, whatever its size.
  WarpMask predicate(Slot slot) const {
    return lower_.frame.predicate(slot) |
           (upper_ != nullptr ? WarpMask{upper_->frame.predicate(slot)} << kWarpSize : 0);
  }
  U32 value_in_lane(Slot row, int lane) const {
    return (lane < kWarpSize ? lower_ : *upper_).frame.row(row)[lane % kWarpSize];
  }
  int first_lane() const { return std::countr_zero(enabled_); }
  U32 first_lane_of(Slot row) const { return value_in_lane(row, first_lane()); }

  /// Fast path: runs `length` instructions of a straight-line run, with all lanes active.
  void run_straight(TraceChunk& chunk, U32 length);
  /// Runs a part of such a run that neither the hazard checks nor the caller follow step by step.
  void run_unchecked(TraceChunk& chunk, U32 first, U32 end);
  /// Runs one instruction, and fills in the chunk's ExecutionDetail.
  void run_one_step(TraceChunk& chunk);
  void run_events(TraceChunk& chunk, std::size_t most);
  /// As run_events(), for a warp of 64 lanes: each instruction runs on one half, then on the other.
  void run_wide_events(TraceChunk& chunk, std::size_t most);
  /// Calls `visit(half, first_lane)` for both halves of such a warp.
  template <class Visit>
  void for_each_half(Visit visit);
  /// Runs these steps of the instruction at `pc_`, through the hazard checks if they must see it.
  void execute(Half& half, const Op& op, LaneMask enabled, U32 first, U32 end);
  void run_steps(Frame& frame, U32 first, U32 end);
  bool find_runnable_path();
  [[noreturn]] void fail(const LaneFault& fault) const;

  /// Control instructions (warp_control.cpp). Each executes the instruction at `pc_`, after `path_`
  /// has moved past it.
  bool run_control(TraceEvent& event);
  void branch(TraceEvent& event);
  void jump_by_lane(TraceEvent& event);
  void converge();
  void synchronise_lanes();
  bool arrive(TraceEvent& event);
  void require_aligned_barrier(U32 barrier) const;
  bool gather_lanes(U32 barrier, WarpMask arrived);
  bool run_asynchronous(TraceEvent& event);
  void park_enabled(State state, U32 key = 0);

  const DecodedProgram* code_ = nullptr;
  bool independent_ = false;
  Half lower_;
  std::unique_ptr<Half> upper_;  ///< Only in a warp of 64 lanes.
  Path path_;   ///< The running path; it has no lanes if another must be scheduled.
  U32 pc_ = 0;  ///< The PC of the most recently executed instruction.
  /// The lanes that execute the current control instruction, and those of them whose guard holds.
  WarpMask active_ = 0, enabled_ = 0;
  WarpPaths paths_;
  BarrierVote vote_;
  std::vector<LaneAddresses> unrecorded_;
};

}  // namespace hgemmsim::functional
