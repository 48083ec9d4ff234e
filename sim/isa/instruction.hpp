#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/isa/operand.hpp"

namespace hgemmsim {

constexpr int kInstructionBytes = 16;

enum class Opcode : std::uint8_t {
#define HGEMMSIM_OPCODE(name, ...) name,
#include "sim/isa/opcodes.def"
#undef HGEMMSIM_OPCODE
};

/// The execution pipe (functional unit) that an instruction is issued to.
enum class Pipe : std::uint8_t {
  alu,       ///< Integer add, logic, shifts, compares, selects, moves, packing conversions.
  fp32,      ///< FADD, FMUL, FFMA.
  imad,      ///< Integer multiply-add, and the moves and adds that are compiled to it.
  fp16,      ///< HADD2, HMUL2, HFMA2, HSETP2.
  fp16_mma,  ///< HFMA2.MMA.
  fp64,
  sfu,       ///< MUFU, I2F, F2I, F2F, POPC, FLO, BREV.
  uniform,   ///< The datapath of the uniform registers.
  branch,    ///< Branches, barriers, waits and no-ops.
  special,   ///< S2R and S2UR.
  constant,  ///< LDC.
  tensor,
  memory,         ///< Loads, stores, atomics, copies, fences, shuffles and movmatrix.
  tensor_memory,  ///< LDTM and STTM.
};
constexpr int kPipeCount = static_cast<int>(Pipe::tensor_memory) + 1;

enum class Rounding : std::uint8_t { nearest, zero, down, up, nearest_away };
enum class Product : std::uint8_t { low, high, wide };
enum class Compare : std::uint8_t {
  never,
  lt,
  eq,
  le,
  gt,
  ne,
  ge,
  num,
  nan,
  ltu,
  equ,
  leu,
  gtu,
  neu,
  geu,
  always
};
enum class Combine : std::uint8_t { with_and, with_or, with_xor };
enum class Shuffle : std::uint8_t { index, up, down, butterfly };
/// How values are combined: by an atomic or a bulk copy with memory, or across lanes.
enum class Reduction : std::uint8_t {
  add,
  min,
  max,
  inc,
  dec,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  compare_and_swap,
  arrive,  ///< An atomic of u64 that arrives at an mbarrier of sm_80.
  all,
  any,
  uniform,
  count  ///< The number of true predicates.
};
/// The reductions that a bulk copy can apply.
inline constexpr std::array kArithmeticAndBitwise = {
    Reduction::add, Reduction::min,     Reduction::max,    Reduction::inc,
    Reduction::dec, Reduction::bit_and, Reduction::bit_or, Reduction::bit_xor};
constexpr bool is_arithmetic_or_bitwise(Reduction reduction) {
  return std::ranges::count(kArithmeticAndBitwise, reduction) != 0;
}

enum class LowOrHigh : std::uint8_t { low, high };
/// BRA.CONV and BRA.DIV: the branch is taken if the warp is converged, or if it is not.
enum class BranchTest : std::uint8_t { none, converged, divergent };
enum class RegisterChange : std::uint8_t { none, increase, decrease };

/// How tcgen05.ld and tcgen05.st spread tensor memory over a warp, and how tcgen05.cp fills it.
/// Each is named by its lanes of tensor memory and the bits that it takes of each.
enum class TmemLayout : std::uint8_t {
  none,
  warp_32x32b,
  warp_16x64b,
  warp_16x128b,
  warp_16x256b,
  split_16x32b,  ///< PTX's .16x32bx2, which SASS does in the two halves that follow.
  lower_16x32b,
  upper_16x32b,
  copy_128x256b,
  copy_128x128b,
  copy_64x128b_02_13,
  copy_64x128b_01_23,
  copy_32x128b
};

/// The routines of the driver that a kernel may call. The values stand for their addresses.
enum class SystemRoutine : std::uint32_t { print = 0xffff'ff00, fail_assertion = 0xffff'ff10 };

/// Each field has one meaning, whatever the operation. assembly_names.hpp has their spellings.
struct Modifiers {
  Rounding rounding = Rounding::nearest;
  Product product = Product::low;    ///< The part of an integer product that is kept.
  Compare compare = Compare::never;  ///< The comparison of setp and set.
  Combine combine = Combine::with_and;
  Shuffle shuffle = Shuffle::index;
  Reduction reduction = Reduction::add;
  LowOrHigh shifted_word = LowOrHigh::low;  ///< The word that is kept of a shifted register pair.
  LowOrHigh byte_pair = LowOrHigh::low;     ///< The two bytes of b that dp2a multiplies.
  BranchTest branch_test = BranchTest::none;
  RegisterChange register_change = RegisterChange::none;  ///< setmaxnreg.inc or .dec
  TmemLayout tmem_layout = TmemLayout::none;
  bool to_integral = false;  ///< cvt between floats rounds to a whole number.
  bool flush_to_zero = false;
  bool saturate = false;
  bool relu = false;
  bool finite = false;    ///< .satfinite: cvt gives the largest finite value for an infinity.
  bool keep_nan = false;  ///< .NaN: min and max give NaN if either operand is one.
  bool xor_sign = false;  ///< .xorsign.abs of min and max.
  bool mixed = false;     ///< The second input has the other signedness, or the other 8-bit float.
  bool sparse = false;    ///< mma.sp
  bool approximate = false;
  bool upper_word_only =
      false;              ///< MUFU.RCP64H, RSQ64H: maps an f64's upper word to an upper word.
  bool in_turns = false;  ///< The argument of sin or cos is in turns, not radians.
  bool wrap = false;      ///< A bit count wraps at the type's width, instead of being clamped.
  bool transpose = false;
  bool strong = false;              ///< A volatile, relaxed, acquiring or releasing global access.
  bool beyond_block = false;        ///< A fence's scope is wider than the block.
  bool reports_success = false;     ///< ATOM.CAST: the result is whether the old value equalled a.
  bool bypass_l1 = false;           ///< .cg
  bool fills_line = false;          ///< .L2::128B: a miss in L2 reads the whole line from DRAM.
  bool once = false;                ///< An asynchronous operation acts once for the warp.
  bool drop = false;                ///< The arrivals are not expected in later phases.
  bool after_copies = false;        ///< The arrival waits for the warp's earlier cp.async to land.
  bool accumulate = false;          ///< A bulk copy applies `reduction` to its destination.
  bool commits = false;             ///< A wgmma ends its group, as wgmma_commit would.
  bool async_proxy = false;         ///< The nop is a fence.proxy.async that covers shared memory.
  bool reloads_tensor_map = false;  ///< The nop drops the cached copy of an edited TMA descriptor.
  bool any_lane = false;            ///< BRA.ANY: the whole path branches if any of its lanes would.
  bool splits_by_mask = false;      ///< At a warp_sync, lanes with different masks continue apart.
  bool unaligned = false;       ///< A warp's lanes may reach the barrier by different instructions.
  bool pair = false;            ///< .cta_group::2
  bool after_products = false;  ///< The arrival waits for the warp's earlier tcgen05 operations.
  bool multicast = false;       ///< An mbarrier operation acts in several blocks of the cluster.
  bool packs_halves = false;    ///< A register stands for the low halves of two columns of TMEM.
  /// The shared access is to state that no data of the kernel reaches: the phase of the allocator
  /// of tensor memory, or a WorkResponse.
  bool system_state = false;

  bool operator==(const Modifiers&) const = default;
};

/// D = A * B + C on PTX's mma.sync fragments. `type` is that of C and D, `source_type` that of A
/// and B. Operands are one word each: D in the destinations; A, B and C in the sources.
///
/// A and B are f16, bf16, tf32, f64, s8, u8, s4, u4, e4m3 or e5m2; an f64 takes two operands, the
/// low word first. Modifiers::saturate is .satfinite of s32 sums. With Modifiers::sparse, `k` is
/// PTX's (the depth of B), and two more sources follow C: the metadata and the immediate selector.
///
/// Volta's m8n8k4 runs in steps, each of which is an instruction with two registers of C and D:
/// four steps for f32, two for f16.
///
/// A wgmma has PTX's shape (m is 64) and fragments. A is four registers or one 64-bit descriptor,
/// and B one descriptor; Operand::negate on them negates the matrix. C is registers or zeros, and
/// a last source, a predicate, says whether it is added. The two layout flags are PTX's trans-a and
/// trans-b. If it is sparse, the metadata and the selector come before that predicate. With no
/// destinations it does nothing but commit.
struct MatrixShape {
  std::uint8_t m = 0;
  std::uint16_t n = 0;
  std::uint8_t k = 0;
  std::uint8_t a_registers = 0, b_registers = 0;
  std::uint8_t step = 0;
  bool a_column_major = false;
  bool b_row_major = false;

  bool operator==(const MatrixShape&) const = default;
};

constexpr int kScoreboards = 6;
constexpr std::uint8_t kNoCounter = 7;

/// The control information that the compiler gives the warp scheduler. A warp has
/// kScoreboards scoreboards: counters of its unfinished variable-latency instructions.
struct Control {
  std::uint16_t stall = 1;                  ///< Stall count: cycles until the next issue.
  bool yield = false;                       ///< The scheduler should prefer another warp next.
  std::uint8_t write_counter = kNoCounter;  ///< Scoreboard held until the result is written.
  std::uint8_t read_counter = kNoCounter;   ///< Scoreboard held until the sources are read.
  std::uint8_t wait_mask = 0;               ///< Scoreboards that must be zero before issue.

  bool operator==(const Control&) const = default;
};

/// A line of Program::files[file]; line 0 if unknown.
struct SourceLine {
  std::uint32_t file = 0;
  std::uint32_t line = 0;

  bool operator==(const SourceLine&) const = default;
};

/// The instruction form that both the SASS reader and the PTX reader produce.
struct Instruction {
  Opcode opcode = Opcode::nop;
  Type type = Type::none;
  Type source_type = Type::none;  ///< Only of cvt, setp, set and mma.
  Modifiers modifiers;
  MatrixShape shape;
  Operand guard;  ///< The guard predicate; absent if the instruction always executes.
  std::vector<Operand> destinations;
  std::vector<Operand> sources;
  Address address;
  Address copy_to;
  std::uint8_t access_bytes = 0;
  std::uint32_t target = 0;

  Pipe pipe = Pipe::alu;
  std::uint8_t passes = 1;  ///< Trips through the pipe: 2 for IMAD.WIDE or a 64-bit add.
  Control control;

  SourceLine source;  ///< The line of CUDA source, outside inlined library code if possible.
  std::uint32_t listing_line = 0;  ///< The line of the PTX or SASS text.
  std::string original;            ///< The instruction as the PTX or SASS spells it.

  bool operator==(const Instruction&) const = default;
};

}  // namespace hgemmsim
