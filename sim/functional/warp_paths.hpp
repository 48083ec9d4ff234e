#pragma once

#include <vector>

#include "sim/functional/step.hpp"

namespace hgemmsim::functional {

/// Lanes of a warp that run together.
struct Path {
  U32 pc = 0;
  LaneMask lanes = 0;
};

/// The paths of a warp that are not running, and the places where they are to meet.
///
/// Both divergence models use it. A join is a set of lanes that will meet, named by the
/// post-dominator where they do or by the number of a convergence barrier. As the newest ready path
/// always runs next, joins at post-dominators alone make a reconvergence stack; yielding and the
/// other waits make independent thread scheduling.
class WarpPaths {
 public:
  using State = LaneGroup::State;

  void reset(LaneMask lanes);

  LaneMask live() const { return live_; }
  void exit(LaneMask lanes) { live_ &= ~lanes; }

  void begin_join(U32 name, LaneMask lanes);
  void leave_join(U32 name, LaneMask lanes);
  /// Lets these lanes use the name for other joins, until they resume.
  void suspend_join(U32 name, LaneMask lanes);
  void resume_join(U32 name, LaneMask lanes);
  bool has_join(U32 name, LaneMask lanes) const;
  /// Ends the join if `lanes` are all that it waits for, or if they are in none; else says no.
  bool pass_join(U32 name, LaneMask lanes);

  /// Sets a path aside, to resume at its pc. `key` is the join's name, the lanes that a warp sync
  /// waits for, or the block barrier's number.
  void park(Path path, State state, U32 key = 0);

  /// Whether a parked path could run.
  bool has_other_work() const { return (lanes_in(State::ready) | lanes_in(State::yielded)) != 0; }
  /// Parks a path behind all those, without leaving its joins if it need not.
  void step_aside(Path path);

  LaneMask lanes_at_barrier(U32 barrier) const { return lanes_in(State::at_barrier, barrier); }
  /// Makes those lanes ready.
  /// Some path must be at this barrier.
  Path first_at_barrier(U32 barrier) const;
  void leave_barrier(U32 barrier);

  /// Takes the path to run next. It has no lanes if every live lane waits for another.
  Path take_next();
  /// A path that is parked.
  Path any_parked() const { return parked_.front().path; }
  /// Appends ExecutionDetail::groups. `named_by_pc`: joins are at post-dominators.
  void describe(Path running, bool named_by_pc, std::vector<LaneGroup>& groups) const;

 private:
  struct Parked {
    Path path;
    State state;
    U32 key;
  };
  struct Join {
    U32 name;
    LaneMask members;
    LaneMask suspended = 0;  ///< Members that are still waited for, but use the name for another.

    LaneMask present() const { return members & ~suspended; }
  };

  LaneMask lanes_in(State state) const;
  LaneMask lanes_in(State state, U32 key) const;
  void release(LaneMask lanes);
  void release_join(U32 name, LaneMask lanes);
  void settle();
  bool break_wait();

  LaneMask live_ = 0;
  std::vector<Parked> parked_;
  std::vector<Join> joins_;
};

}  // namespace hgemmsim::functional
