// WarpChecker: propagates undefined values through registers, guards and branches.
#include "sim/functional/checks/warp_checker.hpp"

#include <algorithm>

#include "sim/functional/lane_math.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim::functional {
namespace {

/// How many of an instruction's sources, from the first, must be defined.
std::size_t checked_sources(const Instruction& instruction) {
  // The routine and printf's two pointers. Only a failed assert, which faults, takes more.
  constexpr std::size_t kPrintSources = 5;
  const std::size_t all = instruction.sources.size();
  if (instruction.opcode == Opcode::system_call) return std::min(all, kPrintSources);
  // A second source of a cp.async repeats its address.
  return instruction.opcode == Opcode::cp_async ? std::min<std::size_t>(all, 1) : all;
}

}  // namespace

void WarpChecker::reset(const CheckedProgram* code, const StepPool& pool, Frame& frame,
                        LaneMask lanes) {
  code_ = code;
  if (code == nullptr) return;
  frame_ = &frame;
  frame.checker = this;
  registers_.reset(*code, pool, frame, lanes);
  local_pitch_ = round_up<U32>(code->program().local_bytes, kGranuleBytes);
  local_.reset(U64{local_pitch_} * kWarpSize, Hazard::Kind::unwritten_local);
  branches_.clear();
  groups_ = {};
  copies_.clear();
  waits_.clear();
  in_flight_.clear();
  has_waited_ = any_in_flight_ = false;
  tcgen05_commits_ = 0;
  undefined_address_.reset();
  update_watching();
}

void WarpChecker::update_watching() {
  watching_ = !registers_.all_defined() || any_in_flight_ || !branches_.empty();
}

void WarpChecker::execute(U32 pc, LaneMask active, LaneMask enabled, std::span<const Step> steps) {
  pc_ = pc;
  entry_ = &code_->entries()[pc];
  frame_->enabled = enabled;
  if (entry_->affects_groups) follow_group_waits(enabled != 0);
  if (watching_) {
    execute_watched(active, steps);
  } else if (enabled != 0) {
    run_steps(steps);
    if (shadowing_ || poisoned_ != 0 || entry_->role == Role::wgmma || !product_.empty())
      follow_results();
  }
  if (entry_->affects_groups && enabled != 0) groups_.follow_commit(instruction());
}

void WarpChecker::execute_watched(LaneMask active, std::span<const Step> steps) {
  if (!branches_.empty()) reconverge(active);
  if (any_in_flight_ && frame_->enabled != 0) follow_registers_in_flight();
  if ((registers_.undefined_lanes(code_->read_by(*entry_)) & active) != 0) {
    follow_guard(active);
    if (frame_->enabled != 0) follow_inputs();
  }
  if (frame_->enabled != 0) run_steps(steps);
  follow_results();
}

inline void WarpChecker::run_steps(std::span<const Step> steps) {
  for (const Step& step : steps) {
    accessed_ = false;
    step.run(step, *frame_);
    if (loaded_lanes_ != 0) deliver_loaded(step);
    if (shadowing_ && !accessed_) step.run(step, registers_.shadow_frame());
  }
}

LaneMask WarpChecker::find_undefined(const Operand& operand, LaneMask lanes) {
  LaneMask found = 0;
  for_each_variable(code_->program(), operand, [&](U32 variable) {
    const LaneMask undefined = registers_.undefined_lanes(variable) & lanes;
    if (undefined != 0 && found == 0) {
      const int lane = std::countr_zero(undefined);
      origin_ = registers_.origin(variable, lane, side(lane));
    }
    found |= undefined;
  });
  return found;
}

void WarpChecker::follow_guard(LaneMask active) {
  const LaneMask lanes = find_undefined(instruction().guard, active);
  if (lanes == 0) return;
  switch (entry_->role) {
    case Role::computes:
    case Role::loads:
      return poison_results(lanes, origin_);
    case Role::branches:
      return follow_branch(lanes, origin_);
    default:
      report(origin_, std::countr_zero(lanes), Effect::control);
  }
}

void WarpChecker::follow_inputs() {
  const Instruction& now = instruction();
  const Role role = entry_->role;
  if (role == Role::wgmma || role == Role::tcgen05) return;
  if (role == Role::mma) return follow_mma();
  const std::size_t matrices = moved_matrices(now);
  check_address(now.copy_to, frame_->enabled);
  // on_copy() checks the source of a cp.async, which only the lanes that read it use.
  if (role != Role::copies)
    check_address(now.address, matrices == 0 ? frame_->enabled : low_bits(8 * matrices));

  // Going backwards leaves the origin of the first undefined source.
  LaneMask lanes = 0;
  for (std::size_t i = checked_sources(now); i-- > 0;)
    lanes |= find_undefined(now.sources[i], frame_->enabled);
  if (lanes == 0) return;
  if (role == Role::branches) return follow_branch(lanes, origin_);
  if (role == Role::controls || role == Role::copies) {
    report(origin_, std::countr_zero(lanes),
           now.opcode == Opcode::system_call ? Effect::printed : Effect::control);
    return;
  }
  shadowing_ = true;
  registers_.shadow_frame();
  for (const U32 variable : code_->read_by(*entry_)) registers_.prepare(variable);
}

void WarpChecker::check_address(const Address& address, LaneMask lanes) {
  const LaneMask undefined =
      find_undefined(address.index, lanes) | find_undefined(address.base, lanes);
  if (undefined != 0)
    undefined_address_ = report(origin_, std::countr_zero(undefined), Effect::address);
}

void WarpChecker::poison_results(LaneMask lanes, const Origin& origin) {
  poisoned_ |= lanes;
  origin_ = origin;
}

void WarpChecker::on_shuffle(LaneMask from_inactive) {
  if (from_inactive == 0) return;
  // An instruction has one origin. An undefined input is the earlier cause, so it is kept.
  const Origin origin{.kind = Hazard::Kind::inactive_lane,
                      .access = side(std::countr_zero(from_inactive))};
  poison_results(from_inactive, shadowing_ ? origin_ : origin);
}

void WarpChecker::follow_results() {
  const std::span<const U32> written = code_->written_by(*entry_);
  if (shadowing_ || registers_.undefined_lanes(written) != 0) {
    for (const Operand& result : instruction().destinations) {
      const LaneMask lanes = result.uniform && frame_->enabled != 0 ? kAllLanes : frame_->enabled;
      for_each_variable(code_->program(), result, [&](U32 variable) {
        shadowing_ ? registers_.compare(variable, lanes, origin_)
                   : registers_.define(variable, lanes);
      });
    }
  }
  if (poisoned_ != 0) {
    for (const U32 variable : written) registers_.poison(variable, poisoned_, origin_);
  }
  if (!product_.empty()) finish_product();
  shadowing_ = false;
  poisoned_ = 0;
  update_watching();
}

/// Handles a branch on an undefined value. The shadow execution must follow the real path, so if
/// both paths only compute values, all that either writes becomes undefined at reconvergence.
void WarpChecker::follow_branch(LaneMask lanes, const Origin& origin) {
  for (const UndefinedBranch& outer : branches_) lanes &= ~outer.lanes;
  if (lanes == 0) return;
  if (const BranchRegion* region = code_->region_of(pc_)) {
    branches_.push_back({region, lanes, origin});
  } else {
    report(origin, std::countr_zero(lanes), Effect::control);
  }
}

void WarpChecker::reconverge(LaneMask active) {
  for (UndefinedBranch& branch : branches_) {
    if (branch.region->reconvergence != pc_ || (branch.lanes & active) == 0) continue;
    for (const U32 variable : branch.region->written)
      registers_.poison(variable, branch.lanes & active, branch.origin);
    branch.lanes &= ~active;
  }
  std::erase_if(branches_, [](const UndefinedBranch& branch) { return branch.lanes == 0; });
}

Hazard::Side WarpChecker::side(int lane) const {
  return {pc_, frame_->block->linear_index, frame_->first_thread + lane};
}

Hazard WarpChecker::report(const Origin& origin, int lane, Effect effect) const {
  const Hazard hazard{origin.kind, origin.access, origin.other, Hazard::Use{side(lane), effect},
                      origin.address};
  report(hazard);
  return hazard;
}

void WarpChecker::report(const Hazard& hazard) const {
  frame_->block->launch->hazards[frame_->block->sm].add(hazard);
}

}  // namespace hgemmsim::functional
