#include "sim/functional/decoded_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "sim/base/error.hpp"
#include "sim/functional/asynchronous.hpp"
#include "sim/functional/decoders.hpp"
#include "sim/functional/needed_values.hpp"
#include "sim/functional/slice_obstacles.hpp"
#include "sim/functional/special_registers.hpp"
#include "sim/functional/system_calls.hpp"
#include "sim/functional/warp_rules.hpp"
#include "sim/isa/control_flow.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/unsupported_sass.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim::functional {
namespace {

std::uint16_t asynchronous_flags(Opcode opcode) {
  std::uint16_t flags = TraceEvent::signals;
  if (uses_mbarrier(opcode)) flags |= TraceEvent::has_addresses;
  if (waits_for_mbarrier(opcode)) flags |= TraceEvent::may_fail;
  if (opcode == Opcode::mbarrier_test) flags |= TraceEvent::at_once;
  return flags;
}

/// Whether the try_wait at `pc` is followed by a copy or a product before its result is read. The
/// result comes through the scoreboard, so the warp does not sleep at such a look ahead.
bool looks_ahead(const std::vector<Instruction>& code, std::size_t pc) {
  if (code[pc].opcode != Opcode::mbarrier_try || code[pc].destinations.empty()) return false;
  const Operand& result = code[pc].destinations[0];
  for (const Instruction& next : std::span(code).subspan(pc + 1)) {
    bool reads_result = false;
    for_each_read(next, [&](const Operand& source) {
      reads_result |= source.kind == result.kind && source.index == result.index;
    });
    if (reads_result || waits_for_mbarrier(next.opcode) ||
        (next.opcode == Opcode::bra && next.target <= pc))
      return false;
    if (copies_in_bulk(next.opcode) || is_tcgen05_work(next.opcode)) return true;
  }
  return false;
}

std::uint16_t event_flags(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (is_asynchronous(opcode)) return asynchronous_flags(opcode);
  if (!accesses_memory(opcode)) return reads_clock_or_smid(instruction) ? TraceEvent::timed : 0;
  std::uint16_t flags = TraceEvent::has_addresses;
  if (!may_touch(instruction.address, Space::global)) return flags;
  if (opcode == Opcode::atom) {
    const bool has_result =
        !instruction.destinations.empty() && instruction.destinations[0].present();
    flags |= has_result ? TraceEvent::ordered : TraceEvent::timed;
  } else if (instruction.modifiers.strong && (opcode == Opcode::ld || opcode == Opcode::st)) {
    flags |= TraceEvent::timed;
  }
  return flags;
}

Op::Kind kind_of(Opcode opcode, std::uint16_t flags) {
  if (has_asynchronous_fragments(opcode) || opcode == Opcode::stmatrix) return Op::Kind::whole_warp;
  if (is_control(opcode) || is_asynchronous(opcode)) return Op::Kind::control;
  if ((flags & (TraceEvent::timed | TraceEvent::ordered)) != 0) return Op::Kind::deferred;
  const bool matrix =
      opcode == Opcode::mma || opcode == Opcode::ldmatrix || opcode == Opcode::movmatrix;
  return matrix ? Op::Kind::whole_warp : Op::Kind::plain;
}

/// Whether the instruction may access distributed shared memory (that of another block of the
/// cluster). SASS loads and stores reach it by generic addresses only.
bool may_reach_other_block(const Instruction& instruction, Isa isa) {
  const Opcode opcode = instruction.opcode;
  if (copies_in_bulk(opcode)) return instruction.copy_to.space == Space::shared;
  if (opcode != Opcode::ld && opcode != Opcode::st && opcode != Opcode::atom)
    return opcode == Opcode::mbarrier_arrive || opcode == Opcode::cluster_cancel;
  const Space space = instruction.address.space;
  return space == Space::generic || (space == Space::shared && isa == Isa::ptx);
}

std::array<Slot, 3> control_operands(StepBuilder& b, std::size_t instructions) {
  const Instruction& instruction = b.instruction;
  const auto word = [&](std::size_t i) {
    return b.extended(i, b.operand(i).halves == HalfSelect::both ? Type::u32 : Type::u16);
  };
  switch (instruction.opcode) {
    case Opcode::bra:
    case Opcode::call:
      require(instruction.target < instructions, "its target is outside the kernel");
      if (instruction.opcode == Opcode::call && b.has_source(0)) return {word(0)};
      if (b.modifiers.branch_test == BranchTest::none) return {b.predicate(0, kTrue)};
      return {word(0), b.predicate(1, kTrue)};
    case Opcode::bar_sync:
    case Opcode::bar_arrive:
      return {word(0), b.has_source(1) ? word(1) : b.constant(0)};
    case Opcode::bar_red: {
      const bool counted = instruction.sources.size() > 2;
      return {word(0), counted ? word(1) : b.constant(0), b.predicate(b.operand(counted ? 2 : 1))};
    }
    case Opcode::converge_begin:
    case Opcode::converge_wait:
    case Opcode::converge_leave:
    case Opcode::converge_save:
    case Opcode::converge_restore:
      return {static_cast<Slot>(b.immediate(0)), b.predicate(1, kTrue)};
    case Opcode::exit:
      return {b.predicate(0, kTrue)};
    case Opcode::brx:
      return {b.compute(LaneOp::add32, {word(0), word(1), b.constant(0)})};
    case Opcode::mbarrier_try:
    case Opcode::mbarrier_test:
      return {b.predicate_destination(0)};
    case Opcode::wgmma_wait:
    case Opcode::cp_bulk_wait:
      return {static_cast<Slot>(b.immediate(0))};
    case Opcode::ret:
    case Opcode::warp_sync:
    case Opcode::nanosleep:
      return {word(0)};
    default:
      return {};
  }
}

/// Runs the decoder that opcodes.def names. Unless its values are `needed`, a bulk copy or a wgmma
/// only has its addresses checked.
void run_decoder(StepBuilder& b, bool needed) {
  switch (traits_of(b.instruction.opcode).decoder) {
    case Decoder::none:
      return;
    case Decoder::arithmetic:
      return is_float(b.instruction.type) ? decode_float(b) : decode_integer(b);
    case Decoder::integer:
      return decode_integer(b);
    case Decoder::bits:
      return decode_bits(b);
    case Decoder::packed:
      return decode_packed(b);
    case Decoder::conversion:
      return decode_conversion(b);
    case Decoder::special_function:
      return decode_special_function(b);
    case Decoder::predicate:
      return decode_predicate(b);
    case Decoder::collective:
      return decode_collective(b);
    case Decoder::access:
      return decode_access(b, true);
    case Decoder::system_call:
      return decode_system_call(b);
    case Decoder::mbarrier:
      return decode_mbarrier(b);
    case Decoder::bulk_copy:
      return decode_bulk_copy(b, needed);
    case Decoder::wgmma:
      return decode_wgmma(b, needed);
    case Decoder::tensor_memory:
      return decode_tensor_memory(b, needed);
    case Decoder::tcgen05_mma:
      return decode_tcgen05_mma(b, needed);
  }
}

/// Whether a whole warp computes the same results in every lane, so that they need no broadcast.
bool computes_uniformly(const Instruction& instruction) {
  if (instruction.opcode == Opcode::first_lane) return true;
  const Decoder decoder = traits_of(instruction.opcode).decoder;
  return (decoder == Decoder::arithmetic || decoder == Decoder::integer ||
          decoder == Decoder::bits || decoder == Decoder::predicate) &&
         std::ranges::all_of(instruction.sources, [](const Operand& source) {
           using Kind = Operand::Kind;
           return !source.present() || source.kind == Kind::immediate ||
                  source.kind == Kind::constant || (source.uniform && source.kind != Kind::special);
         });
}

void decode_instruction(LaunchState& launch, U32 pc, bool needed, DecodedProgram& decoded) {
  const Instruction& instruction = launch.program.instructions[pc];
  std::vector<Step>& steps = decoded.pool.steps;
  Op& op = decoded.ops[pc];
  StepBuilder b(instruction, launch, decoded.pool);
  if (launch.launch.warp_size != kWarpSize && needs_32_lanes(instruction)) {
    throw Unsupported{
        fmt::format("it needs warps of 32 lanes, and sm.warp_size is {}", launch.launch.warp_size)};
  }
  op.flags = event_flags(instruction);
  if (looks_ahead(launch.program.instructions, pc)) op.flags |= TraceEvent::at_once;
  op.kind = kind_of(instruction.opcode, op.flags);
  // An address slice computes no guard that costs no time, and counts those lanes as enabled.
  const bool ignores_guard = launch.independent_warps && !needed &&
                             class_of(instruction.opcode) == OpcodeClass::computation;
  if (instruction.guard.present() && !ignores_guard) op.guard = b.predicate(instruction.guard);
  op.first_step = steps.size();
  op.first_straight_step = decoded.straight_steps.size();
  decoded.straight_events.push_back({pc, kAllLanes, kAllLanes, op.flags});
  op.starts_chunk =
      launch.launch.cluster.count() > 1 && may_reach_other_block(instruction, launch.program.isa);
  const auto keep_straight_steps = [&](U32 end) {
    decoded.straight_steps.insert(decoded.straight_steps.end(), steps.begin() + op.first_step,
                                  steps.begin() + end);
  };
  if (decode_slice_obstacle(b, needed)) needed = false;
  decode_warp_rules(b);
  if (prefetches_tensor(instruction)) decode_tensor_prefetch(b);
  if (op.kind == Op::Kind::control || has_asynchronous_fragments(instruction.opcode)) {
    run_decoder(b, needed);
    decoded.details[pc].operands = control_operands(b, launch.program.instructions.size());
    op.end_step = steps.size();
    return keep_straight_steps(op.end_step);
  }

  const bool at_once = needed && op.kind != Op::Kind::deferred;
  if (!at_once && accesses_memory(instruction.opcode)) decode_access(b, false);
  const std::size_t checks_end = steps.size();
  // An instruction is decoded even if it is not needed, so that the same programs are refused
  // either way.
  run_decoder(b, needed);
  const U32 results_end = steps.size();
  b.broadcast_uniform_results();
  if (!needed) steps.resize(checks_end);
  op.end_step = at_once ? steps.size() : checks_end;
  decoded.details[pc].end_deferred_step = steps.size();
  keep_straight_steps(computes_uniformly(instruction) ? std::min(results_end, op.end_step)
                                                      : op.end_step);
}

void mark_reconvergence(const Program& program, DecodedProgram& decoded) {
  const ControlFlow flow = analyse_control_flow(program.instructions);
  for (U32 pc = 0; pc < program.instructions.size(); ++pc) {
    const Opcode opcode = program.instructions[pc].opcode;
    if (opcode != Opcode::bra && opcode != Opcode::brx && opcode != Opcode::call) continue;
    const U32 point = opcode == Opcode::call ? pc + 1 : flow.reconvergence_point(pc);
    decoded.details[pc].reconvergence = point;
    if (point != kProgramEnd) decoded.ops[point].joins = true;
  }
}

void mark_straight_runs(std::vector<Op>& ops) {
  for (std::size_t pc = ops.size() - 1; pc-- > 0;) {
    Op& op = ops[pc];
    if (op.guard != kTrue || (op.kind != Op::Kind::plain && op.kind != Op::Kind::whole_warp))
      continue;
    const Op& next = ops[pc + 1];
    op.straight = 1 + (next.joins || next.starts_chunk ? 0 : next.straight);
    op.unchecked = op.checked ? 0 : std::min(op.straight, 1 + next.unchecked);
  }
}

}  // namespace

DecodedProgram decode_program(LaunchState& launch, const std::vector<bool>& needed, bool checked) {
  const Program& program = launch.program;
  launch.has_allocator_state =
      program.isa == Isa::sass &&
      std::ranges::any_of(program.instructions, uses_tensor_memory, &Instruction::opcode);
  DecodedProgram decoded;
  decoded.ops.resize(program.instructions.size());
  decoded.ops.push_back({.kind = Op::Kind::past_end});
  decoded.details.resize(program.instructions.size());
  decoded.pool.predicates = kReservedPredicates;

  std::string refused;
  for (U32 pc = 0; pc < program.instructions.size(); ++pc) {
    try {
      decode_instruction(launch, pc, needed[pc], decoded);
    } catch (const Unsupported& unsupported) {
      const Instruction& instruction = program.instructions[pc];
      const Location where{program.listing_file, static_cast<int>(instruction.listing_line)};
      const std::string line =
          fmt::format("\n  {}: {}: {}", where.text(), instruction.original, unsupported.why);
      // One PTX statement may have become several instructions.
      if (refused.find(line) == std::string::npos) refused += line;
    }
  }
  if (!refused.empty()) {
    const std::string message =
        fmt::format("{} has instructions that cannot be executed:{}", program.name, refused);
    if (program.isa == Isa::sass) throw UnsupportedSass(message);
    throw InputError(message);
  }
  decoded.joins_implicitly =
      program.isa == Isa::ptx || launch.gpu.sm.divergence == DivergenceModel::stack;
  if (decoded.joins_implicitly) mark_reconvergence(program, decoded);
  if (checked) {
    decoded.checks = std::make_unique<CheckedProgram>(program);
    for (U32 pc = 0; pc < program.instructions.size(); ++pc)
      decoded.ops[pc].checked = decoded.checks->entries()[pc].always_checked;
  }
  decoded.ops.back().first_straight_step = decoded.straight_steps.size();
  mark_straight_runs(decoded.ops);
  return decoded;
}

}  // namespace hgemmsim::functional
