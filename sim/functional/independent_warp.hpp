#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/functional/needed_values.hpp"
#include "sim/functional/slice_obstacles.hpp"
#include "sim/functional/warp.hpp"

// Execution for sampled simulation. In most kernels, addresses and branches depend only on the
// launch's arguments and on thread indices. Any warp can then be executed alone, with no barrier
// and no memory contents, and can jump over the iterations of a loop.
namespace hgemmsim::functional {

/// The address slice of a launch: its code, reduced to what addresses and branches need.
class AddressSlice {
 public:
  /// `program`, `gpu` and the regions' data must outlive the slice. Only regions that hold TMA
  /// descriptors need data. Throws InputError if an instruction cannot be executed.
  AddressSlice(const Program& program, const Launch& launch, std::vector<MemoryRegion> regions,
               const GpuConfig& gpu);

  const Program& program() const { return state_.program; }
  const Launch& launch() const { return state_.launch; }
  const std::vector<MemoryRegion>& regions() const { return state_.global.regions(); }
  const TimingSlice& analysis() const { return analysis_; }

 private:
  friend class IndependentWarp;

  TimingSlice analysis_;
  LaunchState state_;
  DecodedProgram code_;
  std::shared_ptr<ClusterState> cluster_;  ///< Gives shared memory its bounds. Nothing writes it.
};

/// What one period of a loop adds to one register of each lane.
struct InductionStep {
  U32 index = 0;
  Row step{};

  bool operator==(const InductionStep&) const = default;
};

/// A jump over whole periods of a loop.
struct LoopJump {
  U32 back_edge = 0;  ///< The PC of the loop's backward branch.
  /// The warp jumps when it has taken that branch so often. Skipped iterations count too.
  U64 visit = 0;
  U32 period = 1;  ///< In iterations.
  U64 periods = 0;
  std::vector<InductionStep> inductions;
};

/// Executes one warp of an AddressSlice at a time. Different objects may run on different threads.
class IndependentWarp {
 public:
  explicit IndependentWarp(AddressSlice& slice);
  IndependentWarp(const IndependentWarp&) = delete;
  IndependentWarp& operator=(const IndependentWarp&) = delete;

  const AddressSlice& slice() const { return slice_; }

  /// Starts a warp of a block. It will make `jumps`, which must be in order and outlive its run.
  void start(U64 block, int warp, std::span<const LoopJump> jumps = {});

  /// As BlockTrace::next. A chunk also ends at each taken backward branch. Throws SliceObstacle.
  void next(TraceChunk& chunk);
  void fail_wait(LaneMask lanes) { warp_.fail_wait(lanes); }

  /// The backward branch that ended the last chunk, if one did.
  std::optional<U32> back_edge() const { return back_edge_; }
  /// How often the warp has taken this backward branch.
  U64& visits(U32 back_edge);

  /// Advances the induction variables. The warp must be at the head of the loop.
  void jump(const LoopJump& jump);

  struct Checkpoint {
    Warp::Checkpoint warp;
    ArrivalParities arrival_parities;
    std::vector<std::pair<U32, U64>> visits;
  };
  Checkpoint checkpoint() const { return {warp_.checkpoint(), block_.arrival_parities, visits_}; }
  void restore(const Checkpoint& checkpoint);

  Warp& warp() { return warp_; }

 private:
  AddressSlice& slice_;
  BlockState block_;
  Warp warp_;
  std::span<const LoopJump> jumps_;
  std::optional<U32> back_edge_;
  std::vector<std::pair<U32, U64>> visits_;
};

}  // namespace hgemmsim::functional
