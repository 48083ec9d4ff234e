#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "sim/isa/instruction.hpp"

// The spellings that the printer and the parser share. Each list is in its enumeration's order.
namespace hgemmsim::spelling {

using Names = std::span<const std::string_view>;

template <class... Words>
constexpr auto names(Words... words) {
  return std::array<std::string_view, sizeof...(Words)>{words...};
}

inline constexpr std::array kOpcodes = {
#define HGEMMSIM_OPCODE(name, spelling, ...) std::string_view(spelling),
#include "sim/isa/opcodes.def"
#undef HGEMMSIM_OPCODE
};

inline constexpr auto kPipes =
    names("alu", "fp32", "imad", "fp16", "fp16_mma", "fp64", "sfu", "uniform", "branch", "special",
          "constant", "tensor", "memory", "tensor_memory");
static_assert(kPipes.size() == kPipeCount);

inline constexpr auto kIsas = names("sass", "ptx");
inline constexpr auto kTypes =
    names("none", "pred", "u4", "s4", "u16x2", "s16x2", "u8", "s8", "u16", "s16", "u32", "s32",
          "u64", "s64", "f16", "f16x2", "bf16", "bf16x2", "tf32", "f32", "f64", "e4m3", "e4m3x2",
          "e5m2", "e5m2x2", "f32x2", "u8x4");
inline constexpr auto kSpaces = names("none", "global", "shared", "local", "const", "generic");
inline constexpr auto kHalves =
    names("both", "low", "high", "swapped", "byte1", "byte2", "byte3", "rotated", "single");
inline constexpr auto kSpecialRegisters =
    names("%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z", "%ctaid.x", "%ctaid.y",
          "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid", "%warpid", "%smid",
          "%nsmid", "%lanemask_eq", "%lanemask_lt", "%lanemask_le", "%lanemask_gt", "%lanemask_ge",
          "%clock", "%globaltimer", "%dynamic_smem_size", "%cluster_ctarank", "%cluster_nctarank",
          "%cluster_ctaid.x", "%cluster_ctaid.y", "%cluster_ctaid.z", "%cluster_nctaid.x",
          "%cluster_nctaid.y", "%cluster_nctaid.z", "%clusterid.x", "%clusterid.y", "%clusterid.z",
          "%nclusterid.x", "%nclusterid.y", "%nclusterid.z");

inline constexpr auto kRoundings = names("rn", "rz", "rm", "rp", "rna");
inline constexpr auto kProducts = names("lo", "hi", "wide");
inline constexpr auto kCompares = names("never", "lt", "eq", "le", "gt", "ne", "ge", "num", "nan",
                                        "ltu", "equ", "leu", "gtu", "neu", "geu", "always");
inline constexpr auto kCombines = names("and", "or", "xor");
inline constexpr auto kShuffles = names("idx", "up", "down", "bfly");
inline constexpr auto kReductions =
    names("add", "min", "max", "inc", "dec", "bit_and", "bit_or", "bit_xor", "exch", "cas",
          "arrive", "all", "any", "uni", "popc");
/// An atomic takes only the reductions up to Reduction::arrive, which it spells "popc".
inline constexpr auto kAtomicReductions =
    names("add", "min", "max", "inc", "dec", "bit_and", "bit_or", "bit_xor", "exch", "cas", "popc");
inline constexpr auto kLowOrHigh = names("lo", "hi");
inline constexpr auto kBranchTests = names("never", "eq", "ne");
inline constexpr auto kTmemLayouts =
    names("none", "32x32b", "16x64b", "16x128b", "16x256b", "16x32bx2", "16x32b_lower",
          "16x32b_upper", "128x256b", "128x128b", "64x128b_02_13", "64x128b_01_23", "32x128b");
inline constexpr auto kRegisterChanges = names("keep", "inc", "dec");

template <class Enum>
constexpr std::string_view name_of(Enum value, Names list) {
  const auto position = static_cast<std::size_t>(value);
  return position < list.size() ? list[position] : "?";
}

template <class Enum>
constexpr std::optional<Enum> value_of(std::string_view name, Names list) {
  const auto found = std::find(list.begin(), list.end(), name);
  if (found == list.end()) return std::nullopt;
  return static_cast<Enum>(found - list.begin());
}

// As in PTX, one word can spell different modifiers of different operations: .hi is a part of a
// product for mul, and a pair of bytes for dp2a. The two functions below visit only the field that
// the word means for the instruction's operation.

template <class... Opcodes>
constexpr bool is_one_of(Opcode opcode, Opcodes... some) {
  return ((opcode == some) || ...);
}

/// Calls `visit(field, names, shown)` for each modifier with several values. The first value is
/// the default, which is printed only if `shown`.
template <class Self, class Visit>
void for_each_choice(Self& instruction, Visit visit) {
  using enum Opcode;
  auto& modifiers = instruction.modifiers;
  const Opcode opcode = instruction.opcode;
  if (opcode == setmaxnreg) {
    visit(modifiers.register_change, Names(kRegisterChanges), false);
  } else if (opcode == atom) {
    visit(modifiers.reduction, Names(kAtomicReductions), true);
  } else if (opcode != bra) {
    visit(modifiers.reduction, Names(kReductions), opcode == redux);
  }
  if (is_one_of(opcode, tmem_ld, tmem_st, tmem_cp))
    visit(modifiers.tmem_layout, Names(kTmemLayouts), false);
  visit(modifiers.shuffle, Names(kShuffles), opcode == shfl);
  if (opcode == bra) {
    visit(modifiers.branch_test, Names(kBranchTests), false);
  } else if (!is_one_of(opcode, atom, warp_sync)) {
    visit(modifiers.compare, Names(kCompares), false);
  }
  visit(modifiers.combine, Names(kCombines), false);
  if (is_one_of(opcode, lea, pair_shl, pair_shr)) {
    visit(modifiers.shifted_word, Names(kLowOrHigh), false);
  } else if (opcode == dp2a) {
    visit(modifiers.byte_pair, Names(kLowOrHigh), false);
  } else if (!is_one_of(opcode, rcp, rsqrt)) {
    visit(modifiers.product, Names(kProducts), false);
  }
  visit(modifiers.rounding, Names(kRoundings), false);
}

/// Calls `visit(field, name)` for each modifier that is on or off.
template <class Self, class Visit>
void for_each_switch(Self& instruction, Visit visit) {
  using enum Opcode;
  auto& modifiers = instruction.modifiers;
  const Opcode opcode = instruction.opcode;
  if (opcode == bra) visit(modifiers.any_lane, "any");
  if (opcode == atom) visit(modifiers.reports_success, "eq");
  if (opcode == warp_sync) visit(modifiers.splits_by_mask, "eq");
  if (is_one_of(opcode, rcp, rsqrt)) visit(modifiers.upper_word_only, "hi");
  visit(modifiers.to_integral, "integral");
  visit(modifiers.approximate, "approx");
  visit(modifiers.flush_to_zero, "ftz");
  visit(modifiers.saturate, "sat");
  visit(modifiers.relu, "relu");
  visit(modifiers.finite, "satfinite");
  visit(modifiers.keep_nan, "keep_nan");
  visit(modifiers.xor_sign, "xorsign");
  visit(modifiers.mixed, "mixed");
  visit(modifiers.sparse, "sp");
  visit(is_one_of(opcode, sin, cos) ? modifiers.in_turns : modifiers.wrap, "wrap");
  visit(modifiers.transpose, "trans");
  if (opcode == fence) {
    visit(modifiers.beyond_block, "strong");
  } else {
    visit(opcode == nop ? modifiers.reloads_tensor_map : modifiers.strong, "strong");
  }
  visit(modifiers.bypass_l1, "cg");
  visit(modifiers.fills_line, "fill_line");
  visit(modifiers.once, "once");
  visit(modifiers.drop, "drop");
  visit(modifiers.after_copies, "after_copies");
  visit(modifiers.accumulate, "accumulate");
  visit(modifiers.commits, "commits");
  visit(modifiers.async_proxy, "async_proxy");
  visit(modifiers.unaligned, "unaligned");
  visit(modifiers.pair, "pair");
  visit(modifiers.after_products, "after_products");
  visit(modifiers.multicast, "multicast");
  visit(modifiers.packs_halves, "pack16");
  visit(modifiers.system_state, "system_state");
  visit(instruction.shape.a_column_major, "a_col");
  visit(instruction.shape.b_row_major, "b_row");
}

/// The two type fields in the order they are written: a comparison names what it compares first.
template <class Self>
auto types_in_order(Self& instruction) {
  const bool compares =
      instruction.opcode == Opcode::setp || instruction.opcode == Opcode::setp_high;
  return compares ? std::array{&instruction.source_type, &instruction.type}
                  : std::array{&instruction.type, &instruction.source_type};
}

/// Whether the last operand is the target. Other operations have the annotation `target`.
inline bool ends_with_target(Opcode opcode) {
  return opcode == Opcode::bra || opcode == Opcode::call;
}

/// The value of Instruction::access_bytes unless the annotation `bytes` says otherwise.
int default_access_bytes(const Instruction& instruction);

}  // namespace hgemmsim::spelling
