// A warp's part of a wgmma is executed as a row of m16n8 products, each spanning 32 bytes of K.
// Their fragments are those of mma.sync, so both instructions share the tensor-core arithmetic.
#include <algorithm>
#include <cstring>

#include "sim/functional/asynchronous.hpp"
#include "sim/functional/checks/warp_checker.hpp"
#include "sim/functional/decoders.hpp"
#include "sim/functional/factor_layout.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/memory_areas.hpp"
#include "sim/functional/typed_mma.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/sync/cluster_sync.hpp"

namespace hgemmsim::functional {
namespace {

/// The inputs of a wgmma's step. A's four registers, or its descriptor, come last.
enum WgmmaInput : std::uint8_t { kWgmmaB, kWgmmaAdds, kWgmmaA };

constexpr int kWgmmaDepthBytes = 32;

/// The shared-memory layout of a warp's part of A, or of the whole of B.
FactorLayout layout_of(const Step& step, const Frame& frame, WgmmaInput factor) {
  const MatrixShape& shape = step.instruction->shape;
  const U64 descriptor =
      join_words(frame.row(step.in[factor])[0], frame.row(next_row(step.in[factor]))[0]);
  if (factor == kWgmmaB) return {descriptor, shape.b_row_major, 0, U32{shape.n} / kCoreRows};
  return {descriptor, shape.a_column_major, static_cast<U32>(frame.warp % kWarpgroupWarps * 2), 2};
}

/// Reads fragments of a wgmma's A or B operand from shared memory.
class SharedFactor {
 public:
  SharedFactor(const Frame& frame, const FactorLayout& layout)
      : frame_(frame), layout_(layout), memory_(frame.block->shared_of(frame.block->rank)) {}

  /// The fragment for the eight rows from 8 * group, in one half of K.
  Row fragment(U32 group, U32 half) const {
    Row core;
    const U32 start = layout_.core_start(group, half);
    for (U32 row = 0; row < kCoreRows; ++row)
      std::memcpy(&core[4 * row], row_at(layout_.row_address(start, row)), kGranuleBytes);
    return layout_.transposed() ? transposed_halves(core) : core;
  }

 private:
  const std::byte* row_at(U32 address) const {
    frame_.chunk->note({0, address_in_block(frame_.block->rank, address), kGranuleBytes});
    const U64 offset = U64{address} - frame_.block->launch->program.shared_base;
    if (offset < memory_.size() && memory_.size() - offset >= kGranuleBytes)
      return &memory_[offset];
    return find_bytes(frame_, Space::shared, {0, address, kGranuleBytes, 1, "reads"})
        .place(0, address);
  }

  static Row transposed_halves(const Row& core) {
    using Halves = std::array<std::array<std::uint16_t, kCoreRows>, kCoreRows>;
    const auto from = std::bit_cast<Halves>(core);
    Halves to;
    for (int row = 0; row < kCoreRows; ++row) {
      for (int column = 0; column < kCoreRows; ++column) to[row][column] = from[column][row];
    }
    return std::bit_cast<Row>(to);
  }

  const Frame& frame_;
  FactorLayout layout_;
  std::span<const std::byte> memory_;
};

std::array<Row, 4> left_fragments(const Step& step, const Frame& frame) {
  const Instruction& wgmma = *step.instruction;
  std::array<Row, 4> a;
  if (wgmma.shape.a_registers == 1) {
    const SharedFactor factor(frame, layout_of(step, frame, kWgmmaA));
    for (U32 i = 0; i < 4; ++i) a[i] = factor.fragment(i % 2, i / 2);
  } else {
    for (U32 i = 0; i < 4; ++i) a[i] = frame.row(step.in[kWgmmaA + i]);
  }
  // Negating either A or B negates every product.
  if (wgmma.sources[0].negate == wgmma.sources[wgmma.shape.a_registers].negate) return a;
  U32 signs = kSignBit;
  for (int bits = 16; bits >= type_bits(wgmma.source_type); bits /= 2) signs |= signs >> bits;
  for (Row& row : a) {
    for (U32& word : row) word ^= signs;
  }
  return a;
}

/// One m16n8 product whose inputs are not f16.
void multiply_typed(const Instruction& wgmma, const MmaOperands& operands, const Frame& frame,
                    MmaResult& sums) {
  thread_local Instruction mma{.opcode = Opcode::mma, .destinations = std::vector<Operand>(4)};
  mma.type = wgmma.type;
  mma.source_type = wgmma.source_type;
  mma.modifiers = wgmma.modifiers;
  mma.shape = operands.shape;
  std::array<Row, 10> rows;
  auto* next = rows.begin();
  for (const Row* row : operands.a) *next++ = *row;
  for (const Row* row : operands.b) *next++ = *row;
  for (const Row* row : operands.c) *next++ = *row;
  Frame gathered = frame;
  gathered.registers = rows.data();
  multiplier_of(mma.source_type, mma.type)({.instruction = &mma}, gathered);
  std::copy(rows.end() - sums.size(), rows.end(), sums.begin());
}

/// Unoptimised SASS commits a group by a dummy wgmma with null descriptors, whose result is unused.
bool only_commits(const Step& step, const Frame& frame) {
  const Instruction& wgmma = *step.instruction;
  return wgmma.modifiers.commits && wgmma.shape.n == kCoreRows &&
         frame.row(step.in[kWgmmaB])[0] == 0 && frame.block->launch->program.shared_base != 0;
}

void run_wgmma(const Step& step, Frame& frame) {
  static constexpr Row kZeros{};
  if (only_commits(step, frame)) return;
  const Instruction& wgmma = *step.instruction;
  const std::array<Row, 4> a = left_fragments(step, frame);
  const SharedFactor right(frame, layout_of(step, frame, kWgmmaB));
  const bool adds = (frame.predicate(step.in[kWgmmaAdds]) & 1) != 0;
  if (frame.checker != nullptr) {
    const bool a_is_shared = wgmma.shape.a_registers == 1;
    frame.checker->on_wgmma(
        a_is_shared ? std::optional(layout_of(step, frame, kWgmmaA)) : std::nullopt,
        layout_of(step, frame, kWgmmaB), adds);
  }
  const Operand* c = &wgmma.sources[wgmma.shape.a_registers + 1];
  const Operand* d = wgmma.destinations.data();
  const U32 groups = wgmma.shape.n / kCoreRows;
  const std::size_t words = wgmma.destinations.size() / groups;

  const LaunchState& launch = *frame.block->launch;
  const TensorArithmetic& arithmetic = launch.gpu.datapath.tensor.arithmetic;
  std::array<Row, 2> b;
  MmaOperands operands{{16, kCoreRows, wgmma.shape.k, 4, 2}, wgmma.type};
  for (std::size_t i = 0; i < a.size(); ++i) operands.a[i] = &a[i];
  for (std::size_t i = 0; i < b.size(); ++i) operands.b[i] = &b[i];
  for (U32 group = 0; group < groups; ++group, c += words, d += words) {
    b = {right.fragment(group, 0), right.fragment(group, 1)};
    for (std::size_t i = 0; i < words; ++i) {
      const bool read = adds && c[i].kind == Operand::Kind::reg;
      operands.c[i] = read ? &frame.registers[c[i].index] : &kZeros;
    }
    MmaResult sums;
    if (wgmma.source_type != Type::f16) {
      multiply_typed(wgmma, operands, frame, sums);
    } else if (!launch.kernels.try_mma(operands, arithmetic, sums)) {
      tensor_mma(operands, arithmetic, sums);
    }
    for (std::size_t i = 0; i < words; ++i) frame.registers[d[i].index] = sums[i];
  }
}

/// Replaces a wgmma whose result is not needed: checks only that A and B lie in shared memory.
void check_factor_bounds(const Step& step, Frame& frame) {
  if (only_commits(step, frame)) return;
  const U32 base = frame.block->launch->program.shared_base;
  for (const WgmmaInput factor : {kWgmmaA, kWgmmaB}) {
    if (factor == kWgmmaA && step.instruction->shape.a_registers != 1) continue;
    const FactorLayout layout = layout_of(step, frame, factor);
    const auto [first, end] = layout.bounds();
    if (first >= base && end - base <= frame.block->shared_bytes) continue;
    layout.for_each_row([&](U32 /*group*/, U32 /*row*/, U32 address) {
      find_bytes(frame, Space::shared, {0, address, kGranuleBytes, 1, "reads"});
    });
  }
}

/// Validates D and C. They have more registers than a Step has slots, so the step reads them from
/// the instruction.
void check_accumulators(StepBuilder& b) {
  const Instruction& wgmma = b.instruction;
  const std::size_t first_c = wgmma.shape.a_registers + 1;
  for (std::size_t i = 0; i < wgmma.destinations.size(); ++i) {
    require(b.has_destination(i), "it lacks an operand");
    b.destination(i, 1);
    const Operand& c = b.operand(first_c + i);
    if (c.kind == Operand::Kind::immediate && c.value == 0) continue;
    require(b.value(c, wgmma.type) == 2 * c.index, "C must be plain registers, or zeros");
  }
}

}  // namespace

void decode_wgmma(StepBuilder& b, bool multiply) {
  const Instruction& wgmma = b.instruction;
  const MatrixShape& shape = wgmma.shape;
  if (wgmma.destinations.empty()) return;
  require(multiplier_of(wgmma.source_type, wgmma.type) != nullptr && wgmma.type != Type::f64 &&
              !b.modifiers.sparse,
          kWrongType);
  require(shape.m == 64 && shape.n % kCoreRows == 0 &&
              shape.k * type_bytes(wgmma.source_type) == kWgmmaDepthBytes,
          "its shape is unknown");
  const std::size_t words = shape.n * type_bytes(wgmma.type) / 8;
  require((shape.a_registers == 1 || shape.a_registers == 4) && shape.b_registers == 1 &&
              wgmma.destinations.size() == words &&
              wgmma.sources.size() == shape.a_registers + words + 2,
          "its operands do not fit its shape");
  require(is_half(wgmma.source_type) || (!shape.a_column_major && !shape.b_row_major),
          "only 16-bit inputs can be transposed");
  check_accumulators(b);

  const auto factor = [&](std::size_t source, Type type) {
    Operand operand = b.operand(source);
    operand.negate = false;
    return b.value(operand, type);
  };
  std::vector<Slot> in = {factor(shape.a_registers, Type::u64), b.predicate(wgmma.sources.back())};
  for (int i = 0; i < shape.a_registers; ++i)
    in.push_back(factor(i, shape.a_registers == 1 ? Type::u64 : Type::u32));
  if (b.has_independent_warps()) return;  // Its descriptors are not computed then.
  b.emit(multiply ? run_wgmma : check_factor_bounds, {}, in);
}

}  // namespace hgemmsim::functional
