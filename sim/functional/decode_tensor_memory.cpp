// tcgen05's allocation of tensor memory, and its loads, stores and copies.
#include <fmt/format.h>

#include "sim/functional/asynchronous.hpp"
#include "sim/functional/checks/warp_checker.hpp"
#include "sim/functional/decoders.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/shared_factor.hpp"
#include "sim/sync/cluster_sync.hpp"

namespace hgemmsim::functional {
namespace {

/// The sources of a load or a store that come before its data.
constexpr std::size_t kTmemAddressSources = 3;

U32 first_value(const Step& step, const Frame& frame, int input) {
  return frame.row(step.in[input])[frame.first_lane()];
}

template <bool kNeeded>
void run_allocation(const Step& step, Frame& frame) {
  const int lane = frame.first_lane();
  const U32 units = first_value(step, frame, 0);
  if (!std::has_single_bit(units) || units > kTmemColumns / kTmemUnitColumns)
    throw LaneFault{lane, "must allocate 32, 64, 128, 256 or 512 columns of tensor memory"};
  frame.chunk->events.back().value = units * kTmemUnitColumns;
  U32 first = 0;
  if (kNeeded) {
    first = tensor_memory_of(frame, frame.block->rank).allocate(units, lane);
    const auto [first_rank, end_rank] = acting_ranks(*step.instruction, frame);
    for (int rank = first_rank; rank < end_rank; ++rank) {
      tensor_memory_of(frame, rank).allocate_at(first, units);
      if (frame.checker != nullptr)
        frame.checker->on_tmem_allocation(rank, first * kTmemUnitColumns, units * kTmemUnitColumns);
    }
  }
  Row result;
  result.fill(first);
  if (step.instruction->destinations[0].uniform) frame.target(step.out[0]) = result;
  frame.write(step.out[0], result);
}

void run_deallocation(const Step& step, Frame& frame) {
  tensor_memory_of(frame, frame.block->rank)
      .deallocate(~first_value(step, frame, 0), frame.first_lane());
}

void run_relinquish(const Step& /*step*/, Frame& frame) {
  tensor_memory_of(frame, frame.block->rank).relinquish();
}

/// Where register `word` of a lane lies, relative to the address of a load or a store.
TmemCell fragment_offset(TmemLayout layout, U32 lane, U32 word) {
  switch (layout) {
    case TmemLayout::warp_32x32b:
      return {lane, word};
    case TmemLayout::warp_16x64b:
      return {lane / 4 + lane % 2 * 8, 2 * word + lane / 2 % 2};
    case TmemLayout::warp_16x128b:
      return {lane / 4 + word % 2 * 8, word / 2 * 4 + lane % 4};
    case TmemLayout::warp_16x256b:
      return {lane / 4 + word / 2 % 2 * 8, word / 4 * 8 + lane % 4 * 2 + word % 2};
    default:
      return {lane % 16, word};
  }
}

/// The cells that a warp's load or store moves.
class FragmentAccess {
 public:
  FragmentAccess(const Step& step, const Frame& frame, U32 words)
      : modifiers_(step.instruction->modifiers),
        memory_(tensor_memory_of(frame, frame.block->rank)),
        start_(TmemCell::at(first_value(step, frame, 0))),
        split_(first_value(step, frame, 1)),
        words_(words) {
    const U32 lanes = modifiers_.tmem_layout == TmemLayout::warp_32x32b ? kWarpSize : 16;
    const U32 within = start_.lane % kWarpSize;
    if (within + lanes > kWarpSize) {
      throw LaneFault{0, fmt::format("uses lanes {} to {} of tensor memory, but a warp can reach "
                                     "only the 32 lanes of its sub-core",
                                     start_.lane, start_.lane + lanes - 1)};
    }
    // The hardware ignores the bits of the address that name the quarter, and programs rely on it.
    start_.lane = frame.warp % kWarpgroupWarps * kWarpSize + within;
    for (const U32 lane : {0, 16}) {
      const U32 low = cell(lane, 0).column;
      const U32 high = cell(lane + 15, words - 1).column + (modifiers_.packs_halves ? 1 : 0);
      if ((this->lanes() >> lane & 1) != 0) memory_.require_allocated(low, high - low + 1, lane);
    }
  }

  TensorMemory& memory() const { return memory_; }
  /// A range that holds all the cells' columns.
  U32 first_column() const { return std::min(start_.column, start_.column + split_); }
  U32 end_column() const {
    const U32 last = std::max(cell(15, words_ - 1).column, cell(31, words_ - 1).column);
    return std::min(last + (modifiers_.packs_halves ? 2 : 1), kTmemColumns);
  }
  LaneMask lanes() const {
    if (modifiers_.tmem_layout == TmemLayout::lower_16x32b) return 0xffff;
    return modifiers_.tmem_layout == TmemLayout::upper_16x32b ? 0xffff0000 : kAllLanes;
  }

  /// Calls `visit(lane, word, cell, half)`. With packed halves, each register has two cells.
  template <class Visit>
  void for_each_cell(Visit visit) const {
    for (U32 word = 0; word < words_; ++word) {
      for_each_bit(lanes(), [&](int lane) {
        const TmemCell first = cell(lane, word);
        visit(lane, word, first, 0);
        if (modifiers_.packs_halves) visit(lane, word, {first.lane, first.column + 1}, 1);
      });
    }
  }

 private:
  TmemCell cell(U32 lane, U32 word) const {
    const TmemCell offset = fragment_offset(modifiers_.tmem_layout, lane, word);
    return {start_.lane + offset.lane, start_.column + (lane >= 16 ? split_ : 0) +
                                           offset.column * (modifiers_.packs_halves ? 2 : 1)};
  }

  const Modifiers& modifiers_;
  TensorMemory& memory_;
  TmemCell start_;
  U32 split_, words_;
};

void run_tmem_load(const Step& step, Frame& frame) {
  const Instruction& load = *step.instruction;
  const FragmentAccess access(step, frame, load.destinations.size());
  const bool is_checked =
      frame.checker != nullptr &&
      frame.checker->begin_tmem_load(access.first_column(), access.end_column());
  access.for_each_cell([&](int lane, U32 word, TmemCell cell, int half) {
    const Operand& result = load.destinations[word];
    if (!result.present()) return;
    U32& target = frame.registers[result.index][lane];
    const U32 value = access.memory().at(cell);
    target = half == 0 ? value : join_halves(target & 0xffff, value & 0xffff);
    if (is_checked) frame.checker->on_tmem_load(lane, word, cell);
  });
}

void run_tmem_store(const Step& step, Frame& frame) {
  const Instruction& store = *step.instruction;
  const std::span<const Operand> data = std::span(store.sources).subspan(kTmemAddressSources);
  const FragmentAccess access(step, frame, data.size());
  if (frame.checker != nullptr) frame.checker->check_tmem_operands(kTmemAddressSources);
  access.for_each_cell([&](int lane, U32 word, TmemCell cell, int half) {
    const Operand& source = data[word];
    const U32 value =
        source.kind == Operand::Kind::reg ? frame.registers[source.index][lane] : source.value;
    access.memory().at(cell) = store.modifiers.packs_halves ? value >> 16 * half & 0xffff : value;
    if (frame.checker != nullptr) frame.checker->on_tmem_store(lane, source, cell);
  });
}

/// The row of its source that a tcgen05.cp gives a lane of tensor memory.
U32 copied_row(TmemLayout layout, U32 lane) {
  if (layout == TmemLayout::copy_64x128b_01_23) return lane / 64 * 32 + lane % 32;
  return lane % copy_shape(layout).rows;
}

void copy_in_block(const Instruction& copy, Frame& frame, int lane, int rank, TmemCell start,
                   U64 descriptor) {
  const TmemLayout layout = copy.modifiers.tmem_layout;
  const U32 rows = copy_shape(layout).rows;
  const U32 bytes = copy_shape(layout).row_bytes;
  if (start.lane != 0) throw LaneFault{lane, "must copy to lane 0 of tensor memory"};
  TensorMemory& memory = tensor_memory_of(frame, rank);
  memory.require_allocated(start.column, bytes / 4, lane);
  const FactorLayout source =
      tcgen05_layout(descriptor, {.lines = rows, .line_bytes = bytes}, lane);
  const SharedFactor factor(frame, source, rank);
  for (U32 first = 0; first < kTmemLanes; first += kCoreRows) {
    for (U32 part = 0; part < bytes / kGranuleBytes; ++part) {
      const Row core = factor.fragment(copied_row(layout, first) / kCoreRows, part);
      for (U32 i = 0; i < kWarpSize; ++i)
        memory.at({first + i / 4, start.column + 4 * part + i % 4}) = core[i];
    }
  }
  if (frame.checker == nullptr) return;
  frame.checker->check_tmem_operands(copy.sources.size());
  const TmemLines undefined = frame.checker->on_tcgen05_read(lane, rank, source);
  TmemWrite write{.first_column = start.column, .columns = bytes / 4, .lanes = TmemLanes().set()};
  for (U32 i = 0; i < kTmemLanes; ++i) write.undefined_lanes[i] = undefined[copied_row(layout, i)];
  frame.checker->on_tcgen05_write(lane, rank, write);
}

void run_tmem_copy(const Step& step, Frame& frame) {
  const Instruction& copy = *step.instruction;
  for_each_bit(acting_lanes(copy, frame.enabled), [&](int lane) {
    const U64 descriptor =
        join_words(frame.row(step.in[1])[lane], frame.row(next_row(step.in[1]))[lane]);
    const auto [first, end] = acting_ranks(copy, frame);
    for (int rank = first; rank < end; ++rank)
      copy_in_block(copy, frame, lane, rank, TmemCell::at(frame.row(step.in[0])[lane]), descriptor);
  });
}

/// A Step has too few slots for the data, so the steps read its registers from the instruction.
void decode_fragment_access(StepBuilder& b, Slot address, bool needed) {
  const Instruction& access = b.instruction;
  const TmemLayout layout = b.modifiers.tmem_layout;
  require(layout != TmemLayout::none && copy_shape(layout).rows == 0, "its shape is unknown");
  const Slot split = b.source(2, Type::u32);
  const bool loads = access.opcode == Opcode::tmem_ld;
  const std::size_t words =
      loads ? access.destinations.size() : access.sources.size() - kTmemAddressSources;
  const std::size_t least =
      layout == TmemLayout::warp_16x256b ? 4 : (layout == TmemLayout::warp_16x128b ? 2 : 1);
  require(std::has_single_bit(words) && words >= least && words <= 128,
          "its registers do not fit its shape");
  for (std::size_t i = 0; i < words; ++i) {
    if (loads) {
      b.destination(i, 1);
      continue;
    }
    const Operand& source = access.sources[kTmemAddressSources + i];
    require(source == Operand::immediate(source.value) ||
                b.value(source, Type::u32) == 2 * source.index,
            "it stores plain registers or numbers");
  }
  if (needed) b.emit(loads ? run_tmem_load : run_tmem_store, {}, {address, split});
}

}  // namespace

void decode_tensor_memory(StepBuilder& b, bool needed) {
  const Opcode opcode = b.instruction.opcode;
  if (opcode == Opcode::tmem_alloc) {
    require(b.has_destination(0), "it lacks an operand");
    b.emit(needed ? run_allocation<true> : run_allocation<false>, {b.destination(0, 1)},
           {b.source(0, Type::u32)});
    // The warp stalls until it has the columns, so the success predicate is always true.
    return b.emit_logic(b.predicate_destination(1), kTrue, kTrue, kTrue, kTableA);
  }
  if (opcode == Opcode::tmem_relinquish) {
    if (needed) b.emit(run_relinquish, {}, {});
    return;
  }
  const Slot first = b.source(0, Type::u32);
  if (opcode == Opcode::tmem_dealloc) {
    if (needed) b.emit(run_deallocation, {}, {first});
    return;
  }
  const Slot address = b.compute(LaneOp::add32, {first, b.source(1, Type::u32), b.constant(0)});
  if (opcode != Opcode::tmem_cp) return decode_fragment_access(b, address, needed);
  require(copy_shape(b.modifiers.tmem_layout).rows != 0, "its shape is unknown");
  const Slot descriptor = b.source(2, Type::u64);
  if (needed) b.emit(run_tmem_copy, {}, {address, descriptor});
}

}  // namespace hgemmsim::functional
