// The form of tensor_dot() for 8-bit floats that the compiler vectorises along the rows of a tile.
// Highway includes this file once for each instruction set, hence the guard that toggles.
#if defined(HGEMMSIM_TENSOR_FLOAT8_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HGEMMSIM_TENSOR_FLOAT8_INL
#undef HGEMMSIM_TENSOR_FLOAT8_INL
#else
#define HGEMMSIM_TENSOR_FLOAT8_INL
#endif

#include <hwy/highway.h>

#include "sim/functional/lane_math.hpp"
#include "sim/functional/tensor_arithmetic.hpp"

HWY_BEFORE_NAMESPACE();
namespace hgemmsim::functional::HWY_NAMESPACE {

/// A or B of an m16n8 product. The first index of each array is k.
template <int kLines>
struct Float8Factors {
  /// The exponent of a zero. Its sum with any other lies below those of all products.
  static constexpr S32 kZeroExponent = -1000;

  alignas(64) std::array<std::array<float, kLines>, 32> value;
  alignas(64) std::array<std::array<S32, kLines>, 32> exponent;

  /// Returns whether all the elements are finite.
  bool unpack(const Row* fragment, int depth, bool is_e5m2) {
    const int fraction = is_e5m2 ? 2 : 3;
    const S32 bias = is_e5m2 ? 15 : 7;
    const U32 first_special = is_e5m2 ? 0x7c : 0x7f;
    U32 largest = 0;
    for (int k = 0; k < depth; k += 4) {
      alignas(64) std::array<U32, kLines> words;
      for (int line = 0; line < kLines; ++line)
        words[line] = fragment[k / 16 * (kLines / 8) + line / 8][line % 8 * 4 + k % 16 / 4];
      for (int byte = 0; byte < 4; ++byte) {
        for (int line = 0; line < kLines; ++line) {
          const U32 bits = words[line] >> 8 * byte;
          const S32 magnitude = bits & 0x7f;
          const S32 field = std::max(magnitude >> fraction, 1);
          const S32 significand = magnitude - ((field - 1) << fraction);
          const U32 unit = (field - bias - fraction + 127) << 23 | (bits & 0x80) << 24;
          value[k + byte][line] = static_cast<float>(significand) * float_of(unit);
          exponent[k + byte][line] = magnitude == 0 ? kZeroExponent : field - bias;
          largest = std::max<U32>(largest, magnitude);
        }
      }
    }
    return largest < first_special;
  }
};

/// Adds products `first` to `first + count - 1` to one column of sums, which are f32 bits.
inline void add_float8_products(const Float8Factors<16>& a, const Float8Factors<8>& b, int column,
                                int first, int count, const TensorArithmetic& arithmetic,
                                std::array<U32, 16>& sums) {
  constexpr S32 kExponentFloor = -64;
  std::array<S32, 16> largest;
  for (int row = 0; row < 16; ++row)
    largest[row] = std::max(static_cast<S32>(sums[row] >> 23 & 0xff) - 127, kExponentFloor);
  for (int k = first; k < first + count; ++k) {
    for (int row = 0; row < 16; ++row)
      largest[row] = std::max(largest[row], a.exponent[k][row] + b.exponent[k][column]);
  }
  std::array<float, 16> scale;
  std::array<double, 16> total;
  for (int row = 0; row < 16; ++row) {
    scale[row] = float_of((arithmetic.fp8_fraction_bits - largest[row] + 127) << 23);
    total[row] = static_cast<S32>(float_of(sums[row]) * scale[row]);
  }
  // Sixteen aligned products fit a word.
  for (int part = first; part < first + count; part += 16) {
    std::array<S32, 16> partial{};
    for (int k = part; k < std::min(part + 16, first + count); ++k) {
      for (int row = 0; row < 16; ++row)
        partial[row] += static_cast<S32>(a.value[k][row] * b.value[k][column] * scale[row]);
    }
    for (int row = 0; row < 16; ++row) total[row] += partial[row];
  }
  for (int row = 0; row < 16; ++row) {
    const auto cut = std::bit_cast<double>(std::bit_cast<U64>(total[row]) & ~U64{0} << 29);
    sums[row] = bits_of(static_cast<float>(cut) / scale[row]) & float8_sum_mask(arithmetic);
  }
}

inline bool try_float8_mma(const Instruction& mma, const TensorArithmetic& arithmetic, Row* rows) {
  if (mma.type != Type::f32 || mma.modifiers.sparse) return false;
  const MatrixShape& shape = mma.shape;
  Row* const c = rows + shape.a_registers + shape.b_registers;
  U32 extreme = 0;
  for (int i = 0; i < 4; ++i) {
    for (const U32 sum : c[i]) extreme |= sum << 1 != 0 && (sum >> 23 & 0xff) - 64 > 128 ? 1 : 0;
  }
  const bool a_is_e5m2 = mma.source_type == Type::e5m2;
  Float8Factors<16> a;
  Float8Factors<8> b;
  if (extreme != 0 || !a.unpack(rows, shape.k, a_is_e5m2) ||
      !b.unpack(rows + shape.a_registers, shape.k, a_is_e5m2 != mma.modifiers.mixed))
    return false;
  const int block = std::min<int>(2 * arithmetic.products_per_sum, shape.k);
  for (int column = 0; column < 8; ++column) {
    const auto sum_at = [&](int row) -> U32& {
      return c[row / 8 * 2 + column % 2][row % 8 * 4 + column / 2];
    };
    std::array<U32, 16> sums;
    for (int row = 0; row < 16; ++row) sums[row] = sum_at(row);
    for (int first = 0; first < shape.k; first += block)
      add_float8_products(a, b, column, first, block, arithmetic, sums);
    for (int row = 0; row < 16; ++row) sum_at(row) = sums[row];
  }
  return true;
}

}  // namespace hgemmsim::functional::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
