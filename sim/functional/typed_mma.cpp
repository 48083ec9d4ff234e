// The operands are first gathered in consecutive rows, since a Step has too few slots for them.
#include "sim/functional/typed_mma.hpp"

#include <algorithm>

#include "sim/functional/lane_meanings.hpp"
#include "sim/functional/tensor_arithmetic.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::functional {
namespace {

constexpr int kColumns = 8;
constexpr int kMaxRows = 16;
constexpr int kMaxProducts = 64;

/// Element k of a row of A or a column of B. `lines` is the number of those rows or columns.
U64 factor_at(const Row* fragment, int bits, int lines, int line, int k) {
  return element_at(fragment, bits, factor_place(bits, lines, line, k));
}

/// A and B as matrices of elements. Product k of a row takes element `position[row][k]` of B.
template <class Element>
struct Factors {
  template <class Decode>
  Factors(const Instruction& mma, const Row* rows, Decode decode)
      : depth(mma.modifiers.sparse ? mma.shape.k / 2 : mma.shape.k) {
    const MatrixShape& shape = mma.shape;
    const int bits = type_bits(mma.source_type);
    const Row* metadata = rows + shape.a_registers + shape.b_registers + mma.destinations.size();
    for (int row = 0; row < shape.m; ++row) {
      for (int k = 0; k < depth; ++k) {
        a[row][k] = decode(factor_at(rows, bits, shape.m, row, k), false);
        position[row][k] = mma.modifiers.sparse
                               ? sparse_position(mma, *metadata, mma.sources.back().value, row, k)
                               : k;
      }
    }
    for (int column = 0; column < kColumns; ++column) {
      for (int k = 0; k < shape.k; ++k)
        b[column][k] = decode(factor_at(rows + shape.a_registers, bits, kColumns, column, k), true);
    }
  }

  int depth;
  std::array<std::array<Element, kMaxProducts>, kMaxRows> a;
  std::array<std::array<Element, kMaxProducts>, kColumns> b;
  std::array<std::array<std::uint8_t, kMaxProducts>, kMaxRows> position;
};

/// Replaces each element of C by `dot(row of A, matching elements of B, the element)`.
template <class Element, class Decode, class Dot>
void multiply_in_place(const Instruction& mma, Row* rows, Decode decode, Dot dot) {
  const Factors<Element> factors(mma, rows, decode);
  const int bits = type_bits(mma.type);
  const std::size_t depth = factors.depth;
  Row* sums = rows + mma.shape.a_registers + mma.shape.b_registers;
  std::array<Element, kMaxProducts> matching;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    for (int v = 0; v < mma.shape.m / 4; ++v) {
      const int row = lane / 4 + v / 2 * 8;
      const auto& column = factors.b[lane % 4 * 2 + v % 2];
      for (std::size_t k = 0; k < depth; ++k) matching[k] = column[factors.position[row][k]];
      const U64 sum = dot(std::span(factors.a[row].data(), depth),
                          std::span(matching.data(), depth), element_at(sums, bits, {lane, v}));
      U32& word = sums[v * bits / 32][lane];
      word = insert_field<U32>(sum, word, v * bits % 32, bits);
      if (bits == 64) sums[2 * v + 1][lane] = sum >> 32;
    }
  }
}

void multiply_integers(const Instruction& mma, const LaunchState& /*launch*/, Row* rows) {
  const auto decode = [&](U64 bits, bool of_b) -> S32 {
    const bool is_signed = is_signed_integer(mma.source_type) != (of_b && mma.modifiers.mixed);
    return is_signed ? extract_field<S32>(bits, 0, type_bits(mma.source_type)) : bits;
  };
  multiply_in_place<S32>(mma, rows, decode, [&](auto a, auto b, U64 c) {
    S64 sum = static_cast<S32>(c);
    for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * b[k];
    return mma.modifiers.saturate ? std::clamp<S64>(sum, INT32_MIN, INT32_MAX) : sum;
  });
}

void multiply_doubles(const Instruction& mma, const LaunchState& /*launch*/, Row* rows) {
  const auto decode = [](U64 bits, bool /*of_b*/) { return std::bit_cast<double>(bits); };
  const auto dot = [](auto a, auto b, U64 c) {
    auto sum = std::bit_cast<double>(c);
    for (std::size_t k = 0; k < a.size(); ++k) sum = meaning::fma_f64(a[k], b[k], sum);
    return bits_of(sum);
  };
  multiply_in_place<double>(mma, rows, decode, dot);
}

/// A fast path: bf16 values that are all zero or normal in f16 give the same sums as those f16
/// would, so they can use the vectorised form. Returns whether it applied.
bool multiply_as_halves(const Instruction& mma, const LaunchState& launch, Row* rows) {
  constexpr U32 kRebias = (127 - 15) << 10;
  const MatrixShape& shape = mma.shape;
  bool exact = true;
  const auto narrow = [&exact](U32 bfloat) {
    const U32 magnitude = (bfloat & 0x7fff) == 0 ? 0 : ((bfloat & 0x7fff) << 3) - kRebias;
    exact &= (bfloat & 0x7fff) == 0 || magnitude - 0x400 < 0x7800;
    return (bfloat & 0x8000) | magnitude;
  };
  std::array<Row, 6> halves;
  MmaOperands operands{shape, Type::f32};
  const int factors = shape.a_registers + shape.b_registers;
  for (int i = 0; i < factors; ++i) {
    for (int lane = 0; lane < kWarpSize; ++lane)
      halves[i][lane] = join_halves(narrow(rows[i][lane]), narrow(rows[i][lane] >> 16));
    (i < shape.a_registers ? operands.a[i] : operands.b[i - shape.a_registers]) = &halves[i];
  }
  for (int i = 0; i < 4; ++i) operands.c[i] = rows + factors + i;
  MmaResult d;
  if (!exact || !launch.kernels.try_mma(operands, launch.gpu.datapath.tensor.arithmetic, d))
    return false;
  std::ranges::copy(d, rows + factors);
  return true;
}

void multiply_floats(const Instruction& mma, const LaunchState& launch, Row* rows) {
  const Type type = mma.source_type;
  if (type == Type::bf16 && !mma.modifiers.sparse && multiply_as_halves(mma, launch, rows)) return;
  const TensorArithmetic& arithmetic = launch.gpu.datapath.tensor.arithmetic;
  if (is_float8(type) && launch.kernels.try_float8_mma(mma, arithmetic, rows)) return;
  const auto decode = [&](U64 bits, bool of_b) {
    return is_float8(type)
               ? unpack_float8(bits, (type == Type::e5m2) != (of_b && mma.modifiers.mixed))
               : unpack(bits, type);
  };
  multiply_in_place<Number>(mma, rows, decode, [&](auto a, auto b, U64 c) {
    return tensor_dot(a, b, c, type, mma.type, arithmetic);
  });
}

void run_typed_mma(const Step& step, Frame& frame) {
  const Instruction& mma = *step.instruction;
  multiplier_of(mma.source_type, mma.type)(mma, *frame.block->launch, &frame.target(step.out[0]));
}

void check_typed_shape(StepBuilder& b) {
  const Instruction& mma = b.instruction;
  const MatrixShape& shape = mma.shape;
  const bool sparse = mma.modifiers.sparse;
  const int bits = type_bits(mma.source_type);
  // Each eight rows of A take one register for each 128 bits that they store.
  const int runs = shape.k * bits / (sparse ? 256 : 128);
  const bool known = bits == 64 ? runs == 2 || runs == 4 || runs == 8 : runs == 1 || runs == 2;
  const bool tall =
      shape.m == 16 || (shape.m == 8 && !sparse && (mma.type == Type::s32 || bits == 64));
  require(known && tall && shape.n == kColumns && std::has_single_bit(shape.k) &&
              (!sparse || (bits != 4 && bits != 64)),
          "its shape is unknown");
  const std::size_t sums = shape.m * type_bits(mma.type) / 128;
  require(shape.a_registers == runs * shape.m / 8 && shape.b_registers == shape.k * bits / 128 &&
              mma.destinations.size() == sums &&
              mma.sources.size() == shape.a_registers + shape.b_registers + sums + (sparse ? 2 : 0),
          "its operands do not fit its shape");
  require(!sparse || b.immediate(mma.sources.size() - 1) < 1024U / (shape.k * std::max(bits, 16)),
          "its sparsity selector is out of range");
}

}  // namespace

Multiplier multiplier_of(Type factor, Type sum) {
  using enum Type;
  const auto among = [factor](auto... types) { return ((factor == types) || ...); };
  if (sum == s32 && among(s8, u8, s4, u4)) return multiply_integers;
  if (sum == f64 && factor == f64) return multiply_doubles;
  require(sum == f32 ? among(f16, bf16, tf32, e4m3, e5m2) : sum == f16 && among(f16, e4m3, e5m2),
          kWrongType);
  return multiply_floats;
}

void decode_typed_mma(StepBuilder& b) {
  const Instruction& mma = b.instruction;
  require(multiplier_of(mma.source_type, mma.type) != nullptr, kWrongType);
  check_typed_shape(b);
  const std::size_t count = mma.sources.size();
  const Slot first = b.scratch();
  for (std::size_t rows = 2; rows < count; rows += 2) b.scratch();
  for (std::size_t i = 0; i < count; ++i)
    b.emit(LaneOp::move32, {first + 2 * static_cast<Slot>(i)}, {b.source(i, Type::f32)});
  b.emit(run_typed_mma, {first}, {});
  Slot sum = first + 2 * (mma.shape.a_registers + mma.shape.b_registers);
  for (std::size_t i = 0; i < mma.destinations.size(); ++i, sum = next_row(sum))
    b.emit(LaneOp::move32, {b.destination(i, 1)}, {sum});
}

void TileProduct::multiply(const Row* a, const Row* b, const std::array<const Row*, 4>& c,
                           MmaTarget d) const {
  const bool sparse = form_.modifiers.sparse;
  const auto depth =
      static_cast<std::uint8_t>(kProductDepthBytes / type_bytes(form_.input) * (sparse ? 2 : 1));
  const MatrixShape shape{16, kColumns, depth, 4, static_cast<std::uint8_t>(sparse ? 4 : 2)};
  if (form_.input == Type::f16 && !sparse) {
    const MmaOperands operands{shape, form_.sum, {a, a + 1, a + 2, a + 3}, {b, b + 1}, c};
    const TensorArithmetic& arithmetic = launch_.gpu.datapath.tensor.arithmetic;
    if (launch_.kernels.try_mma(operands, arithmetic, d)) return;
    MmaResult sums;
    tensor_mma(operands, arithmetic, sums);
    std::ranges::copy(sums, d.begin());
    return;
  }
  const std::size_t sums = form_.sum == Type::f16 ? 2 : 4;
  thread_local Instruction mma{.opcode = Opcode::mma};
  mma.type = form_.sum;
  mma.source_type = form_.input;
  mma.modifiers = form_.modifiers;
  mma.shape = shape;
  mma.destinations.resize(sums);
  mma.sources.assign(1, Operand::immediate(form_.selector));
  std::array<Row, 13> rows;
  Row* const first_sum = std::copy_n(b, shape.b_registers, std::copy_n(a, 4, rows.data()));
  for (std::size_t i = 0; i < sums; ++i) first_sum[i] = *c[i];
  if (sparse) first_sum[sums] = *form_.metadata;
  multiplier_of(form_.input, form_.sum)(mma, launch_, rows.data());
  std::copy_n(first_sum, sums, d.begin());
}

}  // namespace hgemmsim::functional
