#pragma once

#include <span>
#include <vector>

#include "sim/functional/checks/checked_program.hpp"
#include "sim/functional/checks/undefined.hpp"
#include "sim/functional/step_builder.hpp"

namespace hgemmsim::functional {

/// The shadow state of a warp's registers and predicates: which lanes are undefined, their shadow
/// values, and the origin of each.
class ShadowRegisters {
 public:
  /// `frame` is the warp's own, and must outlive the run.
  void reset(const CheckedProgram& code, const StepPool& pool, const Frame& frame, LaneMask lanes);

  bool all_defined() const { return undefined_variables_ == 0; }
  LaneMask undefined_lanes(U32 variable) const { return states_[variable].undefined; }
  /// The lanes in which any of the variables is undefined.
  LaneMask undefined_lanes(std::span<const U32> variables) const {
    LaneMask lanes = 0;
    for (const U32 variable : variables) lanes |= states_[variable].undefined;
    return lanes;
  }
  /// Why a lane of a variable is undefined, for the thread that reads it.
  Origin origin(U32 variable, int lane, const Hazard::Side& reader) const;

  /// The register state in which steps compute shadow values. A variable is valid after prepare().
  Frame& shadow_frame();
  /// Completes a variable's shadow: its defined lanes get the real value.
  void prepare(U32 variable);

  /// Marks the `written` lanes of a variable as defined.
  void define(U32 variable, LaneMask written) {
    State& state = states_[variable];
    if (state.undefined == 0) return;
    state.unwritten &= ~written;
    set_undefined(state, state.undefined & ~written);
  }
  /// Compares the real and shadow results in the `written` lanes. Those that differ are undefined.
  void compare(U32 variable, LaneMask written, const Origin& origin);
  /// Marks lanes as undefined without computing a shadow value for them.
  void poison(U32 variable, LaneMask lanes, const Origin& origin);

 private:
  struct State {
    LaneMask undefined = 0;
    LaneMask unwritten = 0;  ///< Lanes never written, which have no shadow value yet.
  };

  void set_undefined(State& state, LaneMask undefined) {
    undefined_variables_ += (undefined != 0 ? 1 : 0) - (state.undefined != 0 ? 1 : 0);
    state.undefined = undefined;
  }
  bool is_predicate(U32 variable) const { return variable >= registers_; }
  U32 predicate_index(U32 variable) const { return variable - registers_ + kReservedPredicates; }
  void write_poison(U32 variable, LaneMask lanes);

  const StepPool* pool_ = nullptr;
  const Frame* real_ = nullptr;
  U32 registers_ = 0;
  std::vector<State> states_;
  int undefined_variables_ = 0;
  // The shadow storage is allocated when a warp first needs it; most warps never do.
  Frame shadow_;
  std::vector<Row> rows_;
  std::vector<LaneMask> predicates_;
  std::vector<Origin> origins_;
};

}  // namespace hgemmsim::functional
