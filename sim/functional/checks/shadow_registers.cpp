#include "sim/functional/checks/shadow_registers.hpp"

namespace hgemmsim::functional {

void ShadowRegisters::reset(const CheckedProgram& code, const StepPool& pool, const Frame& frame,
                            LaneMask lanes) {
  pool_ = &pool;
  real_ = &frame;
  registers_ = code.program().register_slots;
  states_.assign(registers_ + code.program().predicate_slots, {});
  for (const U32 variable : code.read_before_written()) states_[variable] = {lanes, lanes};
  undefined_variables_ = static_cast<int>(code.read_before_written().size());
}

Origin ShadowRegisters::origin(U32 variable, int lane, const Hazard::Side& reader) const {
  if ((states_[variable].unwritten >> lane & 1) == 0) return origins_[variable];
  return {Hazard::Kind::unwritten_register, reader};
}

Frame& ShadowRegisters::shadow_frame() {
  if (predicates_.empty()) {
    rows_.resize(pool_->rows);
    predicates_.resize(pool_->predicates);
    predicates_[kTrue >> 1] = kAllLanes;
    origins_.resize(states_.size());
  }
  shadow_ = *real_;
  shadow_.registers = rows_.data();
  shadow_.predicates = predicates_.data();
  shadow_.checker = nullptr;
  return shadow_;
}

void ShadowRegisters::write_poison(U32 variable, LaneMask lanes) {
  if (is_predicate(variable)) {
    const U32 index = predicate_index(variable);
    predicates_[index] = (predicates_[index] & ~lanes) | (~real_->predicates[index] & lanes);
    return;
  }
  for_each_bit(lanes, [&](int lane) { rows_[variable][lane] = poison_word(lane); });
}

void ShadowRegisters::prepare(U32 variable) {
  const auto [undefined, unwritten] = states_[variable];
  if (is_predicate(variable)) {
    const U32 index = predicate_index(variable);
    predicates_[index] = real_->predicates[index] ^ undefined;
    return;
  }
  Frame defined_lanes = shadow_;
  defined_lanes.enabled = ~undefined;
  defined_lanes.write(2 * variable, real_->registers[variable]);
  write_poison(variable, unwritten);
}

void ShadowRegisters::compare(U32 variable, LaneMask written, const Origin& origin) {
  LaneMask differing = 0;
  if (is_predicate(variable)) {
    const U32 index = predicate_index(variable);
    differing = predicates_[index] ^ real_->predicates[index];
  } else {
    for (int lane = 0; lane < kWarpSize; ++lane)
      differing |= (rows_[variable][lane] != real_->registers[variable][lane] ? 1U : 0U) << lane;
  }
  State& state = states_[variable];
  state.unwritten &= ~written;
  set_undefined(state, (state.undefined & ~written) | (differing & written));
  if ((differing & written) != 0) origins_[variable] = origin;
}

void ShadowRegisters::poison(U32 variable, LaneMask lanes, const Origin& origin) {
  shadow_frame();
  write_poison(variable, lanes);
  compare(variable, lanes, origin);
}

}  // namespace hgemmsim::functional
