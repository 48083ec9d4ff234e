#pragma once

#include <vector>

#include "sim/functional/step.hpp"

namespace hgemmsim::functional {

/// One control-flow path of a divergent warp: a PC and an active mask.
struct Path {
  U32 pc = 0;
  WarpMask lanes = 0;
};

/// A warp's divergence state: its suspended (parked) paths and its pending reconvergences (joins).
///
/// Both divergence models use this class. A join is a set of lanes that will reconverge, named by
/// the PC of a post-dominator or by the number of a convergence barrier. The newest ready path
/// always runs next, so joins at post-dominators alone behave as a SIMT stack. Yielding and the
/// other waits add independent thread scheduling.
class WarpPaths {
 public:
  using State = LaneGroup::State;

  void reset(WarpMask lanes);

  WarpMask live() const { return live_; }
  void exit(WarpMask lanes) { live_ &= ~lanes; }

  void begin_join(U32 name, WarpMask lanes);
  void leave_join(U32 name, WarpMask lanes);
  /// Saves a convergence barrier: these lanes may use its name for other joins until resume_join().
  void suspend_join(U32 name, WarpMask lanes);
  void resume_join(U32 name, WarpMask lanes);
  bool has_join(U32 name, WarpMask lanes) const;
  /// Whether `lanes` may continue past a join: they are all that it waits for, or are in no such
  /// join. If so, they leave it.
  bool pass_join(U32 name, WarpMask lanes);

  /// Suspends a path, to resume at its PC. `key` is the join's name, the lanes that a warp sync
  /// waits for, or the block barrier's number.
  void park(Path path, State state, U32 key = 0);

  /// Whether a parked path could run.
  bool has_other_work() const { return (lanes_in(State::ready) | lanes_in(State::yielded)) != 0; }
  /// Parks a path behind all runnable ones, without leaving its joins if it need not.
  void park_last(Path path);

  WarpMask lanes_at_barrier(U32 barrier) const { return lanes_in(State::at_barrier, barrier); }
  /// The oldest path parked at this barrier. There must be one.
  Path first_at_barrier(U32 barrier) const;
  void leave_barrier(U32 barrier);

  /// Removes and returns the next path to run. It has no lanes if the warp is deadlocked.
  Path take_next();
  /// A path that is parked.
  Path any_parked() const { return parked_.front().path; }
  /// Appends the divergence state to `groups`. `named_by_pc` says that joins are at
  /// post-dominators.
  void describe(Path running, bool named_by_pc, std::vector<LaneGroup>& groups) const;

 private:
  struct Parked {
    Path path;
    State state;
    U32 key;
  };
  struct Join {
    U32 name;
    WarpMask members;
    /// Members still waited for, which have reused the name for another join.
    WarpMask suspended = 0;

    WarpMask present() const { return members & ~suspended; }
  };

  WarpMask lanes_in(State state) const;
  WarpMask lanes_in(State state, U32 key) const;
  void release(WarpMask lanes);
  void release_join(U32 name, WarpMask lanes);
  void settle();
  bool break_wait();

  WarpMask live_ = 0;
  std::vector<Parked> parked_;
  std::vector<Join> joins_;
};

}  // namespace hgemmsim::functional
