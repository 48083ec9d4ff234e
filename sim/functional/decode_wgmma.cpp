// A warp's part of a wgmma is executed as a row of m16n8 products, each spanning 32 bytes of K.
// Their fragments are those of mma.sync, so both instructions share the tensor-core arithmetic.
#include <algorithm>

#include "sim/functional/asynchronous.hpp"
#include "sim/functional/checks/warp_checker.hpp"
#include "sim/functional/decoders.hpp"
#include "sim/functional/factor_layout.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/memory_areas.hpp"
#include "sim/functional/shared_factor.hpp"
#include "sim/functional/typed_mma.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/sync/cluster_sync.hpp"

namespace hgemmsim::functional {
namespace {

/// The inputs of a wgmma's step. A's four registers, or its descriptor, come last.
enum WgmmaInput : std::uint8_t { kWgmmaB, kWgmmaAdds, kWgmmaMetadata, kWgmmaA };

/// The shared-memory layout of a warp's part of A, or of the whole of B.
FactorLayout layout_of(const Step& step, const Frame& frame, WgmmaInput factor) {
  constexpr U32 kWarpRows = 16;
  const Instruction& wgmma = *step.instruction;
  const MatrixShape& shape = wgmma.shape;
  const U64 descriptor =
      join_words(frame.row(step.in[factor])[0], frame.row(next_row(step.in[factor]))[0]);
  const U32 bytes = type_bytes(wgmma.source_type);
  if (factor == kWgmmaB)
    return {descriptor, {0, shape.n, shape.b_row_major, bytes, shape.k * bytes}};
  return {descriptor,
          {frame.warp % kWarpgroupWarps * kWarpRows, kWarpRows, shape.a_column_major, bytes}};
}

std::array<Row, 4> left_fragments(const Step& step, const Frame& frame) {
  const Instruction& wgmma = *step.instruction;
  std::array<Row, 4> a;
  if (wgmma.shape.a_registers == 1) {
    const SharedFactor factor(frame, layout_of(step, frame, kWgmmaA), frame.block->rank);
    for (U32 i = 0; i < 4; ++i) a[i] = factor.fragment(i % 2, i / 2);
  } else {
    for (U32 i = 0; i < 4; ++i) a[i] = frame.row(step.in[kWgmmaA + i]);
  }
  // Negating either A or B negates every product.
  if (wgmma.sources[0].negate != wgmma.sources[wgmma.shape.a_registers].negate) {
    for (Row& row : a) negate_fragment(row, wgmma.source_type);
  }
  return a;
}

/// The sparsity selector of a sparse wgmma, which comes before its last source.
const Operand& selector_of(const Instruction& wgmma) { return wgmma.sources.end()[-2]; }

/// Unoptimised SASS commits a group by a dummy wgmma with null descriptors, whose result is unused.
bool only_commits(const Step& step, const Frame& frame) {
  const Instruction& wgmma = *step.instruction;
  return wgmma.modifiers.commits && wgmma.shape.n == kCoreRows &&
         frame.row(step.in[kWgmmaB])[0] == 0 && frame.block->launch->program.shared_base != 0;
}

/// Adds what a wgmma reads besides its registers to the values that a view has asked for.
void record_factors(const Step& step, const Frame& frame, OperandValues& values) {
  const Instruction& wgmma = *step.instruction;
  const U32 bytes = type_bytes(wgmma.source_type);
  const auto addresses = [&](WgmmaInput factor, U32 lines, U32 depth) {
    const FactorLayout layout = layout_of(step, frame, factor);
    std::vector<U32> all(std::size_t{lines} * depth);
    for (U32 i = 0; i < all.size(); ++i)
      all[i] = layout.element_address(i / depth, i % depth, bytes);
    return all;
  };
  for (const Row& row : left_fragments(step, frame)) values.a.push_back(row);
  if (wgmma.shape.a_registers == 1)
    values.a_addresses = addresses(kWgmmaA, 16, kProductDepthBytes / bytes);
  const SharedFactor right(frame, layout_of(step, frame, kWgmmaB), frame.block->rank);
  const U32 parts = wgmma.modifiers.sparse ? 4 : 2;
  for (U32 i = 0; i < wgmma.shape.n / kCoreRows * parts; ++i)
    values.b.push_back(right.fragment(i / parts, i % parts));
  values.b_addresses = addresses(kWgmmaB, wgmma.shape.n, wgmma.shape.k);
  values.adds_c = (frame.predicate(step.in[kWgmmaAdds]) & 1) != 0;
}

void run_wgmma(const Step& step, Frame& frame) {
  static constexpr Row kZeros{};
  if (only_commits(step, frame)) return;
  if (ExecutionDetail* detail = frame.chunk->detail; detail != nullptr && detail->values)
    record_factors(step, frame, *detail->values);
  const Instruction& wgmma = *step.instruction;
  const std::array<Row, 4> a = left_fragments(step, frame);
  const SharedFactor right(frame, layout_of(step, frame, kWgmmaB), frame.block->rank);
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

  const bool sparse = wgmma.modifiers.sparse;
  const TileProduct product(*frame.block->launch,
                            {.input = wgmma.source_type,
                             .sum = wgmma.type,
                             .modifiers = wgmma.modifiers,
                             .metadata = sparse ? &frame.row(step.in[kWgmmaMetadata]) : nullptr,
                             .selector = sparse ? selector_of(wgmma).value : 0});
  std::array<Row, 4> b;
  std::array<const Row*, 4> addends{};
  for (U32 group = 0; group < groups; ++group, c += words, d += words) {
    for (U32 part = 0; part < (sparse ? 4U : 2U); ++part) b[part] = right.fragment(group, part);
    for (std::size_t i = 0; i < words; ++i) {
      const bool read = adds && c[i].kind == Operand::Kind::reg;
      addends[i] = read ? &frame.registers[c[i].index] : &kZeros;
    }
    MmaResult sums;
    product.multiply(a.data(), b.data(), addends, sums);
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
  const bool sparse = b.modifiers.sparse;
  require(multiplier_of(wgmma.source_type, wgmma.type) != nullptr && wgmma.type != Type::f64,
          kWrongType);
  require(shape.m == 64 && shape.n % kCoreRows == 0 &&
              shape.k * type_bytes(wgmma.source_type) == kProductDepthBytes * (sparse ? 2 : 1),
          "its shape is unknown");
  const std::size_t words = shape.n * type_bytes(wgmma.type) / 8;
  require((shape.a_registers == 1 || shape.a_registers == 4) && shape.b_registers == 1 &&
              wgmma.destinations.size() == words &&
              wgmma.sources.size() == shape.a_registers + words + (sparse ? 4 : 2),
          "its operands do not fit its shape");
  require(is_half(wgmma.source_type) || (!shape.a_column_major && !shape.b_row_major),
          "only 16-bit inputs can be transposed");
  require(!sparse || b.immediate(wgmma.sources.size() - 2) <
                         (type_bytes(wgmma.source_type) == 1 ? 1U : 2U),
          "its sparsity selector is out of range");
  check_accumulators(b);

  const auto factor = [&](std::size_t source, Type type) {
    Operand operand = b.operand(source);
    operand.negate = false;
    return b.value(operand, type);
  };
  std::vector<Slot> in = {factor(shape.a_registers, Type::u64), b.predicate(wgmma.sources.back()),
                          sparse ? b.source(wgmma.sources.size() - 3, Type::u32) : b.constant(0)};
  for (int i = 0; i < shape.a_registers; ++i)
    in.push_back(factor(i, shape.a_registers == 1 ? Type::u64 : Type::u32));
  if (b.has_independent_warps()) return;  // Its descriptors are not computed then.
  b.emit(multiply ? run_wgmma : check_factor_bounds, {}, in);
}

}  // namespace hgemmsim::functional
