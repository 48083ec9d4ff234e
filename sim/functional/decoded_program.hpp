#pragma once

#include <memory>
#include <vector>

#include "sim/functional/checks/checked_program.hpp"
#include "sim/functional/step_builder.hpp"

namespace hgemmsim::functional {

/// An instruction as the warp's loop sees it.
struct Op {
  enum class Kind : std::uint8_t {
    plain,       ///< Its steps are all that it does.
    whole_warp,  ///< As plain, and all 32 lanes must take part.
    deferred,    ///< Its later steps wait for resolve().
    control,
    past_end,
  };

  Kind kind = Kind::plain;
  bool joins = false;  ///< Lanes that parted at some branch meet before it.
  /// It is not executed ahead of timing, since it faults if another block has exited by then.
  bool starts_chunk = false;
  std::uint16_t flags = 0;  ///< Of its TraceEvent, if a lane is enabled.
  Slot guard = kTrue;
  U32 first_step = 0;
  U32 end_step = 0;
  /// How many instructions from this one on have no guard, do only their steps, and part or join no
  /// lanes.
  U32 straight = 0;
  bool checked = false;  ///< As CheckedProgram::Entry::always_checked, if the checks are on.
};

/// What only control and deferred instructions need.
struct OpDetail {
  std::array<Slot, 3> operands{};
  U32 reconvergence = 0;      ///< Of a branch or a call.
  U32 end_deferred_step = 0;  ///< The deferred steps start at Op::end_step.
};

struct DecodedProgram {
  std::vector<Op> ops;  ///< One for each instruction, and one past the end.
  std::vector<OpDetail> details;
  StepPool pool;
  /// Whether lanes meet at post-dominators, or else where converge.wait says.
  bool joins_implicitly = false;
  std::unique_ptr<CheckedProgram> checks;  ///< Null if the hazard checks are off.
};

/// Instructions that are not `needed` get only the steps that the trace depends on. Throws
/// InputError, listing every instruction that cannot be executed.
DecodedProgram decode_program(LaunchState& launch, const std::vector<bool>& needed, bool checked);

}  // namespace hgemmsim::functional
