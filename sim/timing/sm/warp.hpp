#pragma once

#include "sim/timing/sm/instruction_buffer.hpp"
#include "sim/timing/sm/operation.hpp"
#include "sim/timing/sm/scoreboard.hpp"
#include "sim/timing/sm_observer.hpp"

namespace hgemmsim::timing {

struct Block;

/// A resident warp, as the schedulers see it.
struct Warp {
  enum class State : std::uint8_t {
    free,       ///< The slot is empty.
    scheduled,  ///< It will compete for issue from `charged` on.
    waiting,    ///< For the load-store unit to name a time.
    held,       ///< At a barrier, a fence or an ordered atomic, until Sm::resume().
    draining,   ///< It has exited, but the load-store unit still holds work of its own.
  };

  State state = State::free;
  std::uint8_t sub_core = 0, slot = 0;
  std::uint8_t gate = 0;  ///< That of `operation`.
  /// Why it cannot issue between `stalled_until` and `delayed_until`.
  Stall delay_reason = Stall::wait;
  std::uint32_t last_pc = 0, barrier_pc = 0;
  std::uint32_t fetched_line = 0;
  const Operation* operation = nullptr;  ///< The next one, once scheduled.
  SmObserver* observer = nullptr;

  Cycle charged = 0;  ///< Every cycle before this has been given its reason.
  Cycle stalled_until = 0, delayed_until = 0;
  /// When it may take more from its trace: kNever at a barrier that is incomplete, 0 at none.
  Cycle barrier_opens = 0;
  /// Gate::closed_before() of its pipe and of the dispatch port when it became ready.
  Cycle pipe_closed = 0, dispatch_closed = 0;

  InstructionBuffer feed;
  Scoreboard scoreboard;

  int queued_accesses = 0;      ///< In the load-store unit, and not yet complete.
  int unanswered_accesses = 0;  ///< Of those, the ones whose data has no arrival time yet.
  Cycle last_arrival = 0;       ///< Global loads return to a warp in order.

  Block* block = nullptr;
  int index = 0;  ///< In its block.
  Cycle started = 0;
  std::uint64_t instructions = 0;

  void tell(std::uint32_t pc, Stall reason, Cycle from, Cycle until) const {
    if (observer != nullptr) [[unlikely]]
      observer->on_cycles({sub_core, slot}, pc, reason, from, until);
  }
  void tell(std::uint32_t pc, Activity activity, Cycle from, Cycle until) const {
    if (observer != nullptr && until > from) [[unlikely]]
      observer->on_activity({sub_core, slot}, pc, activity, from, until);
  }
};

}  // namespace hgemmsim::timing
