#pragma once

#include <memory>
#include <vector>

#include "sim/functional/checks/checked_program.hpp"
#include "sim/functional/step_builder.hpp"

namespace hgemmsim::functional {

/// A predecoded instruction, as the interpreter loop in Warp executes it.
struct Op {
  enum class Kind : std::uint8_t {
    plain,       ///< The instruction only runs its steps.
    whole_warp,  ///< As plain, and all 32 lanes must take part.
    deferred,    ///< Its effect happens in resolve(), when the timing model issues it.
    control,
    past_end,
  };

  Kind kind = Kind::plain;
  bool joins = false;  ///< This PC is the reconvergence point of some branch or call.
  /// The instruction must start a chunk, so that it does not execute ahead of the timing model: it
  /// faults if it accesses a block that has exited by then.
  bool starts_chunk = false;
  std::uint16_t flags = 0;  ///< TraceEvent::flags, if a lane is enabled.
  Slot guard = kTrue;
  U32 first_step = 0;
  U32 end_step = 0;
  /// The length of the straight-line run that starts here: instructions that have no guard, only
  /// run their steps, and neither diverge nor reconverge.
  U32 straight = 0;
  /// How much of that run passes no instruction that is `checked`.
  U32 unchecked = 0;
  U32 first_straight_step = 0;  ///< Index into DecodedProgram::straight_steps.
  bool checked = false;         ///< As CheckedProgram::Entry::always_checked, if the checks are on.
};

/// The fields that only control and deferred instructions need, kept apart from Op.
struct OpDetail {
  std::array<Slot, 3> operands{};
  U32 reconvergence = 0;      ///< The reconvergence PC of a branch or a call.
  U32 end_deferred_step = 0;  ///< The deferred steps start at Op::end_step.
};

/// A program predecoded for the interpreter.
struct DecodedProgram {
  std::vector<Op> ops;  ///< One for each instruction, and one past the end.
  std::vector<OpDetail> details;
  StepPool pool;
  /// The steps and the trace event of each instruction, for when all lanes execute it. Those of a
  /// straight-line run are consecutive.
  std::vector<Step> straight_steps;
  std::vector<TraceEvent> straight_events;
  /// True if lanes reconverge at immediate post-dominators; false if at converge.wait (BSYNC).
  bool joins_implicitly = false;
  std::unique_ptr<CheckedProgram> checks;  ///< Null if the hazard checks are off.
};

/// Predecodes a launch's program. Instructions that are not `needed` get only the steps that the
/// trace depends on. Throws InputError, listing every instruction that cannot be executed.
DecodedProgram decode_program(LaunchState& launch, const std::vector<bool>& needed, bool checked);

}  // namespace hgemmsim::functional
