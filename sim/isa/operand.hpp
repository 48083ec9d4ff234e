#pragma once

#include <cstdint>

namespace hgemmsim {

/// Untyped PTX values (.b32) are unsigned. A value under 32 bits lies in the low bits of its
/// register, and readers ignore the other bits.
enum class Type : std::uint8_t {
  none,
  pred,
  u4,  ///< Only as an input of mma, or packed by cvt.pack.
  s4,
  u16x2,  ///< Only of add, min, max, add_min and add_max.
  s16x2,
  u8,
  s8,
  u16,
  s16,
  u32,
  s32,
  u64,
  s64,
  f16,
  f16x2,
  bf16,
  bf16x2,
  tf32,
  f32,
  f64,
  e4m3,  ///< The 8-bit floats are only converted, and multiplied as matrices.
  e4m3x2,
  e5m2,
  e5m2x2,
  f32x2,  ///< Only of add, sub, mul and fma. A source of one word stands for both values.
  u8x4    ///< Only of add, min and max.
};

enum class SpecialRegister : std::uint8_t {
  tid_x,
  tid_y,
  tid_z,
  ntid_x,
  ntid_y,
  ntid_z,
  ctaid_x,
  ctaid_y,
  ctaid_z,
  nctaid_x,
  nctaid_y,
  nctaid_z,
  laneid,
  warpid,
  smid,
  nsmid,
  lanemask_eq,
  lanemask_lt,
  lanemask_le,
  lanemask_gt,
  lanemask_ge,
  clock,         ///< 32 or 64 bits, by the operand's width.
  global_timer,  ///< Nanoseconds.
  dynamic_smem_size,
  cluster_ctarank,
  cluster_nctarank,
  cluster_ctaid_x,
  cluster_ctaid_y,
  cluster_ctaid_z,
  cluster_nctaid_x,
  cluster_nctaid_y,
  cluster_nctaid_z,
  clusterid_x,
  clusterid_y,
  clusterid_z,
  nclusterid_x,
  nclusterid_y,
  nclusterid_z,
};

/// Which halves of a register feed the low and the high half of a packed operation. A byte is
/// moved to the bottom, for an operation that reads 8 bits. `rotated` multiplies a complex pair by
/// i, and `single` makes both halves from an f32.
enum class HalfSelect : std::uint8_t {
  both,
  low,
  high,
  swapped,
  byte1,
  byte2,
  byte3,
  rotated,
  single
};

struct Operand {
  enum class Kind : std::uint8_t {
    none,       ///< Absent, or a result that is thrown away.
    reg,        ///< 32-bit registers `index` .. `index + words - 1`, least significant first.
    predicate,  ///< Predicate `index`.
    immediate,  ///< `value`. A constant predicate is 0 or 1.
    constant,   ///< Byte `value` of constant bank `index`.
    special,    ///< SpecialRegister `index`.
  };

  Kind kind = Kind::none;
  std::uint8_t words = 1;
  /// A uniform operand has one value for the warp: a write reaches every lane, and a read uses no
  /// register bank. Uniform registers and predicates have indices of their own among the others.
  bool uniform = false;
  bool negate = false;  ///< Arithmetic negation, in the type that the operation reads.
  bool invert = false;  ///< Bitwise NOT, or logical NOT of a predicate.
  bool absolute = false;
  bool reuse = false;  ///< The value is kept in the operand reuse cache.
  HalfSelect halves = HalfSelect::both;
  std::uint32_t index = 0;
  std::uint64_t value = 0;

  static constexpr Operand reg(std::uint32_t index, std::uint8_t words = 1) {
    return {.kind = Kind::reg, .words = words, .index = index};
  }
  static constexpr Operand predicate(std::uint32_t index, bool invert = false) {
    return {.kind = Kind::predicate, .invert = invert, .index = index};
  }
  static constexpr Operand immediate(std::uint64_t value, std::uint8_t words = 1) {
    return {.kind = Kind::immediate, .words = words, .value = value};
  }
  static constexpr Operand constant(std::uint32_t bank, std::uint64_t offset,
                                    std::uint8_t words = 1) {
    return {.kind = Kind::constant, .words = words, .index = bank, .value = offset};
  }
  static constexpr Operand special(SpecialRegister name, std::uint8_t words = 1) {
    return {.kind = Kind::special, .words = words, .index = static_cast<std::uint32_t>(name)};
  }

  bool present() const { return kind != Kind::none; }
  bool operator==(const Operand&) const = default;
};

enum class Space : std::uint8_t { none, global, shared, local, constant, generic };

/// Where shared and local memory lie among generic addresses. Each window is 4 GiB.
constexpr std::uint64_t kSharedWindow = 0x7f00'0000'0000;
constexpr std::uint64_t kLocalWindow = 0x7f01'0000'0000;
/// Where the bank of __constant__ variables lies in global memory.
constexpr std::uint64_t kConstantVariables = 0x7c00'0000'0000;
constexpr std::uint32_t kConstantVariableBank = 3;
/// Where constant bank 0, with the parameters, lies among generic and global addresses.
constexpr std::uint64_t kParameterWindow = 0x7f10'0000'0000;

/// The address base * scale + index + offset. Global and generic addresses wrap at 64 bits, others
/// at 32.
struct Address {
  Space space = Space::none;
  std::uint8_t scale = 1;
  std::uint8_t bank = 0;  ///< The constant bank, for Space::constant.
  Operand base;
  Operand index;
  std::int64_t offset = 0;

  bool operator==(const Address&) const = default;
};

}  // namespace hgemmsim
