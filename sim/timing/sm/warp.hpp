#pragma once

#include "sim/timing/sm/instruction_buffer.hpp"
#include "sim/timing/sm/operation.hpp"
#include "sim/timing/sm/scoreboard.hpp"
#include "sim/timing/sm_observer.hpp"

namespace hgemmsim::timing {

struct Block;

/// A resident warp, as the schedulers see it.
struct alignas(64) Warp {
  enum class State : std::uint8_t {
    free,       ///< The slot is empty.
    scheduled,  ///< The warp competes for issue from `charged` on.
    waiting,    ///< The warp waits for a scoreboard whose release time is not known yet.
    held,       ///< The warp waits at a barrier, a fence or an ordered atomic, until Sm::resume().
    draining,   ///< The warp has exited, but still has accesses in the load-store unit.
  };

  State state = State::free;
  std::uint8_t sub_core = 0, slot = 0;
  /// The stall reason between `stalled_until` and `delayed_until`.
  Stall delay_reason = Stall::wait;
  std::uint32_t last_pc = 0, barrier_pc = 0;
  std::uint32_t fetched_line = 0;
  /// Cycles for which a wgmma keeps the instruction that has just issued from its registers.
  int dispatch_delay = 0;
  const Operation* operation = nullptr;  ///< The next instruction, once the warp is scheduled.
  SmObserver* observer = nullptr;

  Cycle charged = 0;  ///< Every cycle before this one has been charged to a stall reason.
  Cycle stalled_until = 0, delayed_until = 0;
  /// When the warp may refill its buffer: kNever at an incomplete barrier, and 0 at no barrier.
  Cycle barrier_opens = 0;
  Cycle woken = 0;  ///< When the warp was last scheduled.

  int queued_accesses = 0;   ///< Accesses in the load-store unit that are not yet complete.
  int pending_accesses = 0;  ///< Queued accesses whose data has no arrival time yet.
  Cycle last_arrival = 0;    ///< Global loads return to a warp in order.
  Block* block = nullptr;

  InstructionBuffer buffer;
  Scoreboard scoreboard;

  int index = 0;             ///< The warp's index in its block.
  Cycle wgmma_admitted = 0;  ///< TensorQueue::admitted() for the warp's last wgmma.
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
