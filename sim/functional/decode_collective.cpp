// Operations across the lanes of a warp.
#include <algorithm>

#include "sim/functional/atomics.hpp"
#include "sim/functional/checks/warp_checker.hpp"
#include "sim/functional/decoders.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/typed_mma.hpp"

namespace hgemmsim::functional {
namespace {

void write_to_all(const Frame& frame, Slot slot, U32 value) {
  if (frame.enabled == kAllLanes)
    return frame.block->launch->kernels.fill_row(frame.target(slot), value);
  Row row;
  row.fill(value);
  frame.write(slot, row);
}

/// The lane that `lane` reads, or -1 if that lies outside its segment.
int shuffle_source(Shuffle mode, int lane, int distance, U32 control) {
  const int segment = control >> 8 & 31;
  const int bound = (lane & segment) | (control & 31 & ~segment);
  int from = (lane & segment) | (distance & ~segment);
  if (mode == Shuffle::up) return lane - distance >= bound ? lane - distance : -1;
  if (mode == Shuffle::down) from = lane + distance;
  if (mode == Shuffle::butterfly) from = lane ^ distance;
  return from <= bound ? from : -1;
}

void run_shuffle(const Step& step, Frame& frame) {
  const Row& values = frame.row(step.in[0]);
  Row result;
  LaneMask in_range = 0;
  LaneMask from_inactive = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    int from = shuffle_source(step.instruction->modifiers.shuffle, lane,
                              frame.row(step.in[1])[lane] & 31, frame.row(step.in[2])[lane]);
    in_range |= (from >= 0 ? 1U : 0U) << lane;
    if (from < 0) from = lane;
    const bool is_active = (frame.enabled >> from & 1) != 0;
    from_inactive |= (is_active ? 0U : 1U) << lane;
    result[lane] = is_active ? values[from] : 0;
  }
  if (frame.checker != nullptr) frame.checker->on_shuffle(from_inactive & frame.enabled);
  frame.write(step.out[0], result);
  frame.write_predicate(step.out[1], in_range);
}

void run_vote(const Step& step, Frame& frame) {
  const LaneMask ballot = frame.predicate(step.in[0]) & frame.enabled;
  const Reduction mode = step.instruction->modifiers.reduction;
  const bool all = ballot == frame.enabled;
  const bool verdict =
      mode == Reduction::any ? ballot != 0 : all || (mode == Reduction::uniform && ballot == 0);
  write_to_all(frame, step.out[0], ballot);
  frame.write_predicate(step.out[1], verdict ? kAllLanes : 0);
}

void run_match(const Step& step, Frame& frame) {
  const auto value = [&](int lane) {
    return join_words(frame.row(step.in[0])[lane], frame.row(step.in[1])[lane]);
  };
  Row peers{};
  for_each_bit(frame.enabled, [&](int lane) {
    for_each_bit(frame.enabled, [&](int other) {
      peers[lane] |= (value(lane) == value(other) ? 1U : 0U) << other;
    });
  });
  const bool all = peers[frame.first_lane()] == frame.enabled;
  if (step.instruction->modifiers.reduction == Reduction::all && !all) peers.fill(0);
  frame.write(step.out[0], peers);
  frame.write_predicate(step.out[1], all ? kAllLanes : 0);
}

/// Executes redux. From PTX its second source is the member mask, since several groups of lanes may
/// reduce at once.
void run_redux(const Step& step, Frame& frame) {
  const Instruction& redux = *step.instruction;
  const Row& values = frame.row(step.in[0]);
  const Row& members = frame.row(step.in[1]);
  Row results{};
  for (LaneMask left = frame.enabled; left != 0;) {
    const int first = std::countr_zero(left);
    const LaneMask others = left & (left - 1) & members[first];
    U32 result = values[first];
    for_each_bit(others, [&](int lane) {
      result = reduce(redux.modifiers.reduction, redux.type, result, values[lane], 0);
    });
    if (redux.sources.size() == 1) return write_to_all(frame, step.out[0], result);
    results[first] = result;
    for_each_bit(others, [&](int lane) { results[lane] = result; });
    left &= (left - 1) & ~others;
  }
  frame.write(step.out[0], results);
}

void run_elect(const Step& step, Frame& frame) {
  write_to_all(frame, step.out[0], frame.first_lane());
  frame.write_predicate(step.out[1], 1U << frame.first_lane());
}

void run_first_lane(const Step& step, Frame& frame) {
  const Row& values = frame.row(step.in[0]);
  const U32 first = values[frame.first_lane()];
  LaneMask differ = frame.predicate(step.in[1]);
  U32 differences = 0;
  for (const U32 value : values) differences |= value ^ first;
  for (int lane = 0; lane < kWarpSize && differences != 0; ++lane)
    differ |= (values[lane] != first ? 1U : 0U) << lane;
  write_to_all(frame, step.out[0], first);
  frame.write_predicate(step.out[1], differ);
}

void read_barrier_result(const Step& step, Frame& frame) {
  write_to_all(frame, step.out[0], frame.barrier_result);
  frame.write_predicate(step.out[1], frame.barrier_result != 0 ? kAllLanes : 0);
}

void run_mma(const Step& step, Frame& frame) {
  const Instruction& mma = *step.instruction;
  const LaunchState& launch = *frame.block->launch;
  const std::size_t c_registers = mma.destinations.size();
  // A shape with fewer registers ignores the rest of each array.
  const auto row = [&](int input) { return &frame.row(step.in[input]); };
  const int b = mma.shape.a_registers;
  const int c = b + mma.shape.b_registers;
  const MmaOperands operands{mma.shape,
                             mma.type,
                             {row(0), row(1), row(2), row(3)},
                             {row(b), row(b + 1)},
                             {row(c), row(c + 1), row(c + 2), row(c + 3)}};

  const TensorArithmetic& arithmetic = launch.gpu.datapath.tensor.arithmetic;
  MmaResult d;
  // Four consecutive registers, as SASS has for f32, take the result with no copy.
  bool in_place = c_registers == d.size();
  for (std::size_t i = 1; i < d.size(); ++i) in_place &= step.out[i] == next_row(step.out[i - 1]);
  const MmaTarget target(in_place ? &frame.target(step.out[0]) : d.data(), d.size());
  if (!launch.kernels.try_mma(operands, arithmetic, target)) {
    tensor_mma(operands, arithmetic, d);
  } else if (in_place) {
    return;
  }
  for (std::size_t i = 0; i < c_registers; ++i) frame.target(step.out[i]) = d[i];
}

void decode_mma(StepBuilder& b) {
  const Instruction& mma = b.instruction;
  const MatrixShape& shape = mma.shape;
  const bool f32 = mma.type == Type::f32;
  if (mma.source_type != Type::f16 || mma.modifiers.sparse) return decode_typed_mma(b);
  require(f32 || mma.type == Type::f16, kWrongType);
  const bool volta = shape.m == 8 && shape.k == 4 && shape.step < (f32 ? 4 : 2);
  require(shape.n == 8 && (volta || (shape.m == 16 && (shape.k == 8 || shape.k == 16))),
          "its shape is unknown");
  const std::size_t c_registers = f32 && !volta ? 4 : 2;
  require(shape.a_registers == (volta ? 2 : shape.k / 4) &&
              shape.b_registers == (volta ? 2 : shape.k / 8) &&
              mma.destinations.size() == c_registers &&
              mma.sources.size() == shape.a_registers + shape.b_registers + c_registers,
          "its operands do not fit its shape");
  std::vector<Slot> out;
  std::vector<Slot> in;
  out.reserve(c_registers);
  for (std::size_t i = 0; i < c_registers; ++i) out.push_back(b.destination(i, 1));
  in.reserve(mma.sources.size());
  for (std::size_t i = 0; i < mma.sources.size(); ++i) {
    in.push_back(b.source(i, i + c_registers < mma.sources.size() ? Type::f16x2 : mma.type));
  }
  b.emit(run_mma, out, in);
}

/// Emits a step whose register and predicate results may come in either order, or alone.
void emit_with_results(StepBuilder& b, StepFunction function, StepBuilder::Slots in) {
  Slot row = b.scratch();
  Slot predicate = kDiscardedPredicate;
  for (std::size_t i = 0; i < b.instruction.destinations.size(); ++i) {
    if (b.instruction.destinations[i].kind == Operand::Kind::predicate) {
      predicate = b.predicate_destination(i);
    } else if (b.has_destination(i)) {
      row = b.destination(i, 1);
    }
  }
  b.emit(function, {row, predicate}, in);
}

}  // namespace

void decode_collective(StepBuilder& b) {
  const Type type = b.instruction.type;
  const auto word = [&](int i) { return b.source(i, Type::u32); };
  switch (b.instruction.opcode) {
    case Opcode::shfl:
      emit_with_results(b, run_shuffle, {word(0), word(1), word(2)});
      break;
    case Opcode::vote:
      emit_with_results(b, run_vote, {b.predicate(b.operand(0))});
      break;
    case Opcode::match: {
      const Slot value = b.source(0);
      emit_with_results(b, run_match, {value, type_words(type) == 2 ? next_row(value) : value});
      break;
    }
    case Opcode::redux:
      require(type_bytes(type) == 4 && can_reduce(b.modifiers.reduction, type), kWrongType);
      emit_with_results(b, run_redux, {word(0), b.has_source(1) ? word(1) : b.constant(kAllLanes)});
      break;
    case Opcode::elect:
      emit_with_results(b, run_elect, {});
      break;
    case Opcode::first_lane:
      emit_with_results(b, run_first_lane, {word(0), b.predicate(1, kFalse)});
      break;
    case Opcode::bar_result:
      emit_with_results(b, read_barrier_result, {});
      break;
    case Opcode::movmatrix:
      b.emit(b.kernels().transpose, {b.destination(0, 1)}, {word(0)});
      break;
    case Opcode::mma:
      decode_mma(b);
      break;
    default:
      throw Unsupported{kWrongType};
  }
}

}  // namespace hgemmsim::functional
