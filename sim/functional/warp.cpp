#include "sim/functional/warp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/base/error.hpp"
#include "sim/isa/control_flow.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/source_place.hpp"
#include "sim/sync/cluster_sync.hpp"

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

void Warp::reset(const DecodedProgram& code, BlockState& block, int index, LaneMask lanes) {
  code_ = &code;
  independent_ = block.launch->gpu.sm.divergence == DivergenceModel::independent;
  registers_.assign(code.pool.rows, Row{});
  predicates_.assign(code.pool.predicates, 0);
  predicates_[kTrue >> 1] = kAllLanes;
  frame_ = {.registers = registers_.data(),
            .constants = code.pool.constants.data(),
            .predicates = predicates_.data(),
            .warp = index,
            .block = &block};
  path_ = {0, lanes};
  pc_ = 0;
  paths_.reset(lanes);
  vote_ = {};
  checker_.reset(code.checks.get(), code.pool, frame_, lanes);
}

void Warp::run(TraceChunk& chunk) {
  chunk.clear();
  chunk.events.reserve(kChunkEvents);
  frame_.addresses = &chunk.addresses;
  frame_.chunk = &chunk;
  checker_.resume();
  try {
    const bool one_step = chunk.detail != nullptr && chunk.detail->step_by_step;
    if (one_step) {
      run_one_step(chunk);
    } else {
      run_events(chunk, kChunkEvents);
    }
    if (paths_.live() == 0) finish_warp(frame_);
  } catch (const LaneFault& fault) {
    fail(fault);
  }
  chunk.finished = paths_.live() == 0;
}

void Warp::run_one_step(TraceChunk& chunk) {
  if (!find_runnable_path()) return;
  paths_.describe(path_, code_->joins_implicitly, chunk.detail->groups);
  const std::vector<Instruction>& instructions = frame_.block->launch->program.instructions;
  std::optional<OperandValues>& values = chunk.detail->values;
  if (values && path_.pc < instructions.size())
    values->sources = values_of(instructions[path_.pc].sources, frame_);
  run_events(chunk, 1);
  if (values) values->destinations = values_of(instruction().destinations, frame_);
}

void Warp::resolve(Cycle issued) {
  // The addresses were checked and recorded when the instruction was reached.
  unrecorded_.clear();
  frame_.addresses = &unrecorded_;
  frame_.clock = issued;
  const Op& op = code_->ops[pc_];
  execute(op, frame_.enabled, op.end_step, detail().end_deferred_step);
}

void Warp::fail_wait(LaneMask lanes) {
  frame_.write_predicate(detail().operands[0], ~lanes);
  checker_.fail_wait(lanes);
  if (!independent_ || !paths_.has_other_work()) return;
  paths_.park_last(path_);
  path_.lanes = 0;
}

void Warp::restore(const Checkpoint& checkpoint) {
  path_ = checkpoint.path;
  pc_ = checkpoint.pc;
  paths_ = checkpoint.paths;
  // The frame points into these arrays.
  std::ranges::copy(checkpoint.registers, registers_.begin());
  std::ranges::copy(checkpoint.predicates, predicates_.begin());
}

void Warp::end_vote(U32 result) {
  frame_.barrier_result = result;
  vote_ = {};
}

inline void Warp::run_steps(U32 first, U32 end) {
  const Step* steps = code_->pool.steps.data();
  for (; first != end; ++first) steps[first].run(steps[first], frame_);
}

inline void Warp::execute(const Op& op, LaneMask enabled, U32 first, U32 end) {
  if (op.checked || checker_.is_watching()) {
    checker_.execute(pc_, path_.lanes, enabled, {code_->pool.steps.data() + first, end - first});
  } else if (enabled != 0) {
    run_steps(first, end);
  }
}

inline void Warp::run_unchecked(TraceChunk& chunk, U32 first, U32 end) {
  const TraceEvent* events = code_->straight_events.data();
  chunk.events.insert(chunk.events.end(), events + first, events + end);
  const Step* step = code_->straight_steps.data() + code_->ops[first].first_straight_step;
  const Step* const last = code_->straight_steps.data() + code_->ops[end].first_straight_step;
  try {
    for (; step != last; ++step) step->run(*step, frame_);
  } catch (const LaneFault&) {
    pc_ = step->instruction - frame_.block->launch->program.instructions.data();
    throw;
  }
  pc_ = end - 1;
}

inline void Warp::run_straight(TraceChunk& chunk, U32 length) {
  U32 pc = std::exchange(path_.pc, path_.pc + length);
  const U32 end = path_.pc;
  frame_.enabled = kAllLanes;
  while (pc != end) {
    const Op& op = code_->ops[pc];
    if (op.unchecked > 0 && !checker_.is_watching() && chunk.detail == nullptr) {
      const U32 first = std::exchange(pc, std::min(pc + op.unchecked, end));
      run_unchecked(chunk, first, pc);
    } else {
      chunk.events.push_back(code_->straight_events[pc]);
      pc_ = pc++;
      execute(op, kAllLanes, op.first_step, op.end_step);
    }
  }
}

void Warp::run_events(TraceChunk& chunk, std::size_t most) {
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
    const LaneMask enabled = path_.lanes & frame_.predicate(op.guard);
    TraceEvent& event = chunk.events.emplace_back();
    event.pc = pc_;
    event.active = path_.lanes;
    if (enabled == 0) {
      execute(op, 0, 0, 0);
      continue;
    }
    event.enabled = frame_.enabled = enabled;
    event.flags = op.flags;
    if (op.kind == Op::Kind::whole_warp && enabled != kAllLanes) {
      throw LaneFault{frame_.first_lane(),
                      fmt::format("needs all 32 lanes of its warp, but has {:#010x}", enabled)};
    }
    if (op.kind == Op::Kind::deferred) return run_steps(op.first_step, op.end_step);
    execute(op, enabled, op.first_step, op.end_step);
    if (op.kind == Op::Kind::control && !run_control(event)) return;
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

/// Executes a control instruction. Returns false if the chunk must end.
bool Warp::run_control(TraceEvent& event) {
  if (is_asynchronous(instruction().opcode)) return run_asynchronous(event);
  switch (instruction().opcode) {
    case Opcode::bra:
      branch(event);
      return !frame_.block->launch->independent_warps || !took_back_edge();
    case Opcode::call:
      instruction().sources.empty() ? branch(event) : jump_by_lane(event);
      break;
    case Opcode::brx:
    case Opcode::ret:
      jump_by_lane(event);
      break;
    case Opcode::exit:
      event.enabled &= frame_.predicate(detail().operands[0]);
      paths_.exit(event.enabled);
      path_.lanes &= ~event.enabled;
      break;
    case Opcode::trap:
      throw LaneFault{frame_.first_lane(), "traps"};
    case Opcode::bar_sync:
    case Opcode::bar_arrive:
    case Opcode::bar_red:
      return !arrive(event) || instruction().opcode == Opcode::bar_arrive;
    case Opcode::warp_sync:
      if (independent_) synchronise_lanes();
      break;
    case Opcode::nanosleep:
      event.value = std::min<U32>(first_lane_of(detail().operands[0]), UINT16_MAX);
      [[fallthrough]];
    case Opcode::yield:
      if (independent_ && event.enabled != paths_.live()) park_enabled(State::yielded);
      break;
    default:
      if (!code_->joins_implicitly) converge();
  }
  return true;
}

bool Warp::run_asynchronous(TraceEvent& event) {
  const Opcode opcode = instruction().opcode;
  if (copies_in_bulk(opcode))
    event.value = std::popcount(acting_lanes(instruction(), event.enabled));
  // Another path of this warp may be the one that completes the phase, so the wait must not block.
  if (waits_for_mbarrier(opcode) && paths_.has_other_work()) event.flags |= TraceEvent::at_once;
  if (opcode == Opcode::cluster_arrive &&
      !gather_lanes(kBlockBarriers, event.enabled | paths_.lanes_at_barrier(kBlockBarriers)))
    event.flags = 0;
  return !awaits_others(opcode);
}

/// Parks the enabled lanes at a barrier until `arrived` covers all live lanes. Returns whether the
/// warp has arrived.
bool Warp::gather_lanes(U32 barrier, LaneMask arrived) {
  if (!independent_ || frame_.enabled == paths_.live()) return true;
  park_enabled(State::at_barrier, barrier);
  if (arrived != paths_.live()) return false;
  paths_.leave_barrier(barrier);
  return true;
}

void Warp::park_enabled(State state, U32 key) {
  paths_.park({path_.pc, frame_.enabled}, state, key);
  path_.lanes &= ~frame_.enabled;
}

void Warp::branch(TraceEvent& event) {
  const Instruction& jump = instruction();
  const Slot condition = detail().operands[0];
  LaneMask taken = event.enabled;
  if (jump.modifiers.branch_test == BranchTest::none) {
    taken &= frame_.predicate(condition);
  } else {
    const bool converged = (first_lane_of(condition) & paths_.live()) == event.enabled &&
                           (event.enabled & ~frame_.predicate(detail().operands[1])) == 0;
    if (converged != (jump.modifiers.branch_test == BranchTest::converged)) taken = 0;
  }
  if (taken == 0) return;
  if (jump.modifiers.any_lane) taken = event.active;
  if (jump.target == pc_) {
    throw LaneFault{std::countr_zero(taken), "hangs: it branches to the same instruction forever",
                    KernelFault::Kind::hang};
  }

  const bool splits = taken != path_.lanes;
  const U32 reconvergence = detail().reconvergence;
  if (code_->joins_implicitly && (splits || jump.opcode == Opcode::call) &&
      reconvergence != kProgramEnd && !paths_.has_join(reconvergence, path_.lanes)) {
    paths_.begin_join(reconvergence, path_.lanes);
  }
  if (splits) {
    event.flags |= TraceEvent::diverged;
    paths_.park({jump.target, taken}, State::ready);
    path_.lanes &= ~taken;
  } else {
    path_.pc = jump.target;
  }
}

void Warp::jump_by_lane(TraceEvent& event) {
  const std::vector<Instruction>& code = frame_.block->launch->program.instructions;
  const Instruction& jump = instruction();
  const Row& offsets = frame_.row(detail().operands[0]);
  const bool returns = jump.opcode == Opcode::ret;
  const U32 reconvergence = detail().reconvergence;
  if (code_->joins_implicitly && !returns && reconvergence != kProgramEnd &&
      !paths_.has_join(reconvergence, path_.lanes)) {
    paths_.begin_join(reconvergence, path_.lanes);
  }
  for (LaneMask left = event.enabled; left != 0;) {
    const int first = std::countr_zero(left);
    Path going{jump.target + offsets[first] / kInstructionBytes, 0};
    if (offsets[first] % kInstructionBytes != 0 || going.pc - 1 >= code.size() ||
        (returns && code[going.pc - 1].opcode != Opcode::call)) {
      throw LaneFault{
          first, returns ? fmt::format("returns to {:#x}, which follows no call", offsets[first])
                         : fmt::format("jumps to {:#x}, where no code starts", offsets[first])};
    }
    for_each_bit(left, [&](int lane) {
      if (offsets[lane] == offsets[first]) going.lanes |= 1U << lane;
    });
    if (going.lanes != event.active) event.flags |= TraceEvent::diverged;
    paths_.park(going, State::ready);
    left &= ~going.lanes;
  }
  path_.lanes &= ~event.enabled;
}

void Warp::converge() {
  const U32 name = detail().operands[0];
  const Opcode opcode = instruction().opcode;
  frame_.enabled &= frame_.predicate(detail().operands[1]);
  if (opcode == Opcode::converge_begin) {
    paths_.begin_join(name, frame_.enabled);
  } else if (opcode == Opcode::converge_leave) {
    paths_.leave_join(name, frame_.enabled);
  } else if (opcode == Opcode::converge_save) {
    paths_.suspend_join(name, frame_.enabled);
  } else if (opcode == Opcode::converge_restore) {
    paths_.resume_join(name, frame_.enabled);
  } else if (!paths_.pass_join(name, frame_.enabled)) {
    park_enabled(State::at_join, name);
  }
}

void Warp::synchronise_lanes() {
  const Row& masks = frame_.row(detail().operands[0]);
  LaneMask wanted = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    wanted |= (frame_.enabled >> lane & 1) != 0 ? masks[lane] : 0;
  }
  if (instruction().modifiers.splits_by_mask && masks[frame_.first_lane()] != wanted) {
    // Groups with different masks go on one at a time.
    for (LaneMask left = frame_.enabled; left != 0; left &= ~frame_.enabled) {
      const int first = std::countr_zero(left);
      const LaneMask group = masks[first];
      frame_.enabled = left & (group | 1U << first);
      park_enabled(State::at_warp_sync, group);
    }
    return;
  }
  if ((wanted & paths_.live() & ~frame_.enabled) != 0) park_enabled(State::at_warp_sync, wanted);
}

/// Executes a block barrier, and returns whether the warp as a whole has arrived. With a SIMT
/// stack, the arrival of any one path counts for the warp.
bool Warp::arrive(TraceEvent& event) {
  const std::array<Slot, 3>& operands = detail().operands;
  const U32 barrier = first_lane_of(operands[0]);
  const U32 threads = first_lane_of(operands[1]);
  const U32 block_threads = frame_.block->launch->launch.warps_per_block() * kWarpSize;
  if (barrier >= kBlockBarriers || threads % kWarpSize != 0 || threads > block_threads) {
    throw LaneFault{frame_.first_lane(),
                    fmt::format("asks for {} threads at barrier {}; barriers are numbered below {} "
                                "and count whole warps of the block",
                                threads, barrier, kBlockBarriers)};
  }
  const LaneMask arrived = event.enabled | paths_.lanes_at_barrier(barrier);
  if (arrived != event.enabled) require_aligned_barrier(barrier);
  if (!gather_lanes(barrier, arrived)) return false;
  if (instruction().opcode == Opcode::bar_red) {
    vote_ = {&instruction(), barrier, static_cast<U32>(std::popcount(arrived)),
             static_cast<U32>(std::popcount(arrived & frame_.predicate(operands[2])))};
  }
  event.flags |= TraceEvent::arrives;
  event.value =
      BarrierArrival{static_cast<int>(barrier), static_cast<int>(threads / kWarpSize)}.pack();
  return true;
}

/// The compiler assumes that the lanes of a warp pass __syncthreads together, and keeps values of
/// the whole warp in uniform registers across it.
void Warp::require_aligned_barrier(U32 barrier) const {
  const Program& program = frame_.block->launch->program;
  const Path others = paths_.first_at_barrier(barrier);
  const U32 other_pc = others.pc - 1;
  if (other_pc == pc_ || instruction().modifiers.unaligned ||
      program.instructions[other_pc].modifiers.unaligned)
    return;
  throw LaneFault{frame_.first_lane(),
                  fmt::format("finds lanes of one warp at different barriers: lanes {:#010x} wait "
                              "at {}. The threads of a warp must all execute the same "
                              "__syncthreads or bar.sync",
                              others.lanes, describe_instruction(program, other_pc))};
}

void Warp::fail(const LaneFault& fault) const {
  const BlockState& block = *frame_.block;
  const Program& program = block.launch->program;
  const Instruction& faulting = instruction();
  const Dim3 thread = block.launch->launch.block.at(frame_.warp * kWarpSize + fault.lane);
  const Location listing{program.listing_file, static_cast<int>(faulting.listing_line)};
  const bool has_source = faulting.source.line != 0 && faulting.source.file < program.files.size();
  const Location where = has_source ? Location{program.files[faulting.source.file],
                                               static_cast<int>(faulting.source.line)}
                                    : listing;
  std::string cause;
  if (const auto& hazard = checker_.undefined_address(); hazard && hazard->use->side.pc == pc_) {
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
