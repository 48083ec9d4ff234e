#include "sim/functional/warp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/base/error.hpp"

namespace hgemmsim::functional {
namespace {

std::vector<OperandValues::Register> values_of(const std::vector<Operand>& operands,
                                               const Frame& frame) {
  std::vector<OperandValues::Register> values;
  for (const Operand& operand : operands) {
    for (U32 word = 0; word < operand.words; ++word) {
      OperandValues::Register& value = values.emplace_back();
      if (operand.kind == Operand::Kind::reg) value = frame.registers[operand.index + word];
      if (operand.kind == Operand::Kind::immediate && word < 2)
        value.fill(operand.value >> 32 * word);
    }
  }
  return values;
}

}  // namespace

void Warp::Half::reset(const DecodedProgram& code, BlockState& block, int warp, int first_lane) {
  const Launch& shape = block.launch->launch;
  registers.assign(code.pool.rows, Row{});
  predicates.assign(code.pool.predicates, 0);
  predicates[kTrue >> 1] = kAllLanes;
  frame = {.registers = registers.data(),
           .constants = code.pool.constants.data(),
           .predicates = predicates.data(),
           .warp = warp,
           .block = &block,
           .first_thread = warp * shape.warp_size + first_lane};
  checker.reset(code.checks.get(), code.pool, frame,
                static_cast<LaneMask>(shape.lanes_of(warp) >> first_lane));
}

void Warp::reset(const DecodedProgram& code, BlockState& block, int index) {
  code_ = &code;
  independent_ = block.launch->gpu.sm.divergence == DivergenceModel::independent;
  lower_.reset(code, block, index, 0);
  if (block.launch->launch.warp_size > kWarpSize) {
    if (upper_ == nullptr) upper_ = std::make_unique<Half>();
    upper_->reset(code, block, index, kWarpSize);
  }
  path_ = {0, block.launch->launch.lanes_of(index)};
  pc_ = 0;
  paths_.reset(path_.lanes);
  vote_ = {};
}

template <class Visit>
void Warp::for_each_half(Visit visit) {
  visit(lower_, 0);
  if (upper_ == nullptr) return;
  try {
    visit(*upper_, kWarpSize);
  } catch (LaneFault& fault) {
    fault.lane += kWarpSize;
    throw;
  }
}

void Warp::run(TraceChunk& chunk) {
  chunk.clear();
  chunk.events.reserve(kChunkEvents);
  for_each_half([&](Half& half, int /*first_lane*/) {
    half.frame.addresses = &chunk.addresses;
    half.frame.chunk = &chunk;
    half.checker.resume();
  });
  try {
    const bool one_step = chunk.detail != nullptr && chunk.detail->step_by_step;
    if (one_step) {
      run_one_step(chunk);
    } else {
      run_events(chunk, kChunkEvents);
    }
    if (paths_.live() == 0) finish_warp(lower_.frame);
  } catch (const LaneFault& fault) {
    fail(fault);
  }
  chunk.finished = paths_.live() == 0;
}

void Warp::run_one_step(TraceChunk& chunk) {
  if (!find_runnable_path()) return;
  paths_.describe(path_, code_->joins_implicitly, chunk.detail->groups);
  const std::vector<Instruction>& instructions = launch().program.instructions;
  std::optional<OperandValues>& values = chunk.detail->values;
  if (values && path_.pc < instructions.size())
    values->sources = values_of(instructions[path_.pc].sources, lower_.frame);
  run_events(chunk, 1);
  if (values) values->destinations = values_of(instruction().destinations, lower_.frame);
}

void Warp::resolve(Cycle issued) {
  // The addresses were checked and recorded when the instruction was reached.
  unrecorded_.clear();
  const Op& op = code_->ops[pc_];
  for_each_half([&](Half& half, int /*first_lane*/) {
    half.frame.addresses = &unrecorded_;
    half.frame.clock = issued;
    if (half.frame.enabled != 0)
      execute(half, op, half.frame.enabled, op.end_step, detail().end_deferred_step);
  });
}

void Warp::fail_wait(LaneMask lanes) {
  lower_.frame.write_predicate(detail().operands[0], ~lanes);
  lower_.checker.fail_wait(lanes);
  if (!independent_ || !paths_.has_other_work()) return;
  paths_.park_last(path_);
  path_.lanes = 0;
}

void Warp::restore(const Checkpoint& checkpoint) {
  path_ = checkpoint.path;
  pc_ = checkpoint.pc;
  paths_ = checkpoint.paths;
  // The frame points into these arrays.
  std::ranges::copy(checkpoint.registers, lower_.registers.begin());
  std::ranges::copy(checkpoint.predicates, lower_.predicates.begin());
}

void Warp::end_vote(U32 result) {
  for_each_half([&](Half& half, int /*first_lane*/) { half.frame.barrier_result = result; });
  vote_ = {};
}

inline void Warp::run_steps(Frame& frame, U32 first, U32 end) {
  const Step* steps = code_->pool.steps.data();
  for (; first != end; ++first) steps[first].run(steps[first], frame);
}

inline void Warp::execute(Half& half, const Op& op, LaneMask enabled, U32 first, U32 end) {
  if (op.checked || half.checker.is_watching()) {
    const auto active =
        static_cast<LaneMask>(&half == &lower_ ? path_.lanes : path_.lanes >> kWarpSize);
    half.checker.execute(pc_, active, enabled, {code_->pool.steps.data() + first, end - first});
  } else if (enabled != 0) {
    run_steps(half.frame, first, end);
  }
}

inline void Warp::run_unchecked(TraceChunk& chunk, U32 first, U32 end) {
  const TraceEvent* events = code_->straight_events.data();
  chunk.events.insert(chunk.events.end(), events + first, events + end);
  const Step* step = code_->straight_steps.data() + code_->ops[first].first_straight_step;
  const Step* const last = code_->straight_steps.data() + code_->ops[end].first_straight_step;
  try {
    for (; step != last; ++step) step->run(*step, lower_.frame);
  } catch (const LaneFault&) {
    pc_ = step->instruction - launch().program.instructions.data();
    throw;
  }
  pc_ = end - 1;
}

inline void Warp::run_straight(TraceChunk& chunk, U32 length) {
  U32 pc = std::exchange(path_.pc, path_.pc + length);
  const U32 end = path_.pc;
  lower_.frame.enabled = kAllLanes;
  while (pc != end) {
    const Op& op = code_->ops[pc];
    if (op.unchecked > 0 && !lower_.checker.is_watching() && chunk.detail == nullptr) {
      const U32 first = std::exchange(pc, std::min(pc + op.unchecked, end));
      run_unchecked(chunk, first, pc);
    } else {
      chunk.events.push_back(code_->straight_events[pc]);
      pc_ = pc++;
      execute(lower_, op, kAllLanes, op.first_step, op.end_step);
    }
  }
}

void Warp::run_events(TraceChunk& chunk, std::size_t most) {
  if (upper_ != nullptr) return run_wide_events(chunk, most);
  const Op* ops = code_->ops.data();
  for (std::size_t count = 0; count < most; ++count) {
    if ((path_.lanes == 0 || ops[path_.pc].joins) && !find_runnable_path()) return;
    const Op& op = ops[path_.pc];
    if (op.starts_chunk && count > 0) return;
    if (op.straight > 0 && path_.lanes == kAllLanes) {
      const U32 length = std::min<std::size_t>(op.straight, most - count);
      run_straight(chunk, length);
      count += length - 1;
      continue;
    }
    if (op.kind == Op::Kind::past_end) {
      throw LaneFault{std::countr_zero(path_.lanes), "runs past the end of the kernel"};
    }
    pc_ = path_.pc++;
    const auto active = static_cast<LaneMask>(path_.lanes);
    const LaneMask enabled = active & lower_.frame.predicate(op.guard);
    TraceEvent& event = chunk.events.emplace_back();
    event.pc = pc_;
    event.active = active;
    if (enabled == 0) {
      execute(lower_, op, 0, 0, 0);
      continue;
    }
    event.enabled = lower_.frame.enabled = enabled;
    event.flags = op.flags;
    if (op.kind == Op::Kind::whole_warp && enabled != kAllLanes) {
      throw LaneFault{lower_.frame.first_lane(),
                      fmt::format("needs all 32 lanes of its warp, but has {:#010x}", enabled)};
    }
    if (op.kind == Op::Kind::deferred) return run_steps(lower_.frame, op.first_step, op.end_step);
    execute(lower_, op, enabled, op.first_step, op.end_step);
    if (op.kind != Op::Kind::control) continue;
    active_ = active;
    enabled_ = lower_.frame.enabled;
    if (!run_control(event)) return;
  }
}

void Warp::run_wide_events(TraceChunk& chunk, std::size_t most) {
  for (std::size_t count = 0; count < most && find_runnable_path(); ++count) {
    const Op& op = code_->ops[path_.pc];
    if (op.starts_chunk && count > 0) return;
    if (op.kind == Op::Kind::past_end)
      throw LaneFault{std::countr_zero(path_.lanes), "runs past the end of the kernel"};
    pc_ = path_.pc++;
    active_ = path_.lanes;
    enabled_ = active_ & predicate(op.guard);
    const std::size_t first_event = chunk.events.size();
    for_each_half([&](Half& half, int first) {
      const auto active = static_cast<LaneMask>(active_ >> first);
      const LaneMask enabled = half.frame.enabled = static_cast<LaneMask>(enabled_ >> first);
      if (active == 0) return;
      TraceEvent& event = chunk.events.emplace_back(TraceEvent{pc_, active, enabled});
      if (first != 0) event.flags |= TraceEvent::upper_half;
      if (enabled != 0) event.flags |= op.flags & TraceEvent::has_addresses;
      if (enabled != 0 && op.kind == Op::Kind::deferred)
        return run_steps(half.frame, op.first_step, op.end_step);
      execute(half, op, enabled, op.first_step, op.end_step);
    });
    TraceEvent& first = chunk.events[first_event];
    TraceEvent& last = chunk.events.back();
    if (&first != &last) first.flags |= TraceEvent::continued;
    if (enabled_ == 0) continue;
    last.flags |= op.flags & ~TraceEvent::has_addresses;
    if (op.kind == Op::Kind::deferred) return;
    if (op.kind == Op::Kind::control && !run_control(last)) return;
  }
}

/// Selects the path to run next. Returns false if every lane has exited.
bool Warp::find_runnable_path() {
  while (paths_.live() != 0) {
    if (path_.lanes == 0) path_ = paths_.take_next();
    if (path_.lanes == 0) {
      const Path stuck = paths_.any_parked();
      pc_ = stuck.pc - 1;
      throw LaneFault{std::countr_zero(stuck.lanes),
                      "hangs: it waits for lanes of its warp that wait at another barrier",
                      KernelFault::Kind::hang};
    }
    if (!code_->ops[path_.pc].joins || paths_.pass_join(path_.pc, path_.lanes)) return true;
    paths_.park(path_, State::at_join, path_.pc);
    path_.lanes = 0;
  }
  return false;
}

void Warp::fail(const LaneFault& fault) const {
  const BlockState& block = *lower_.frame.block;
  const Program& program = block.launch->program;
  const Instruction& faulting = instruction();
  const Dim3 thread = block.launch->launch.block.at(lower_.frame.first_thread + fault.lane);
  const Location listing{program.listing_file, static_cast<int>(faulting.listing_line)};
  const bool has_source = faulting.source.line != 0 && faulting.source.file < program.files.size();
  const Location where = has_source ? Location{program.files[faulting.source.file],
                                               static_cast<int>(faulting.source.line)}
                                    : listing;
  std::string cause;
  const WarpChecker& checker = (fault.lane < kWarpSize ? lower_ : *upper_).checker;
  if (const auto& hazard = checker.undefined_address(); hazard && hazard->use->side.pc == pc_) {
    const HazardWords words = hazard_words(*hazard, program, block.launch->launch);
    cause = fmt::format("\n  {}. {}", words.title, words.detail);
  }
  throw KernelFault(
      fmt::format(
          "{}: thread ({}, {}, {}) of block ({}, {}, {}) {}\n  in {}, instruction {} ({}): {}{}",
          where.text(), thread.x, thread.y, thread.z, block.index.x, block.index.y, block.index.z,
          fault.what, program.name, pc_, listing.text(), faulting.original, cause),
      fault.kind);
}

}  // namespace hgemmsim::functional
