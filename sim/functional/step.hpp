#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/base/lanes.hpp"
#include "sim/base/numbers.hpp"
#include "sim/isa/instruction.hpp"
#include "sim/trace/trace_source.hpp"

// The executor is a threaded-code interpreter. Each instruction is decoded once into steps
// (micro-operations), each a function call that operates on all the lanes of a warp.
namespace hgemmsim::functional {

using U32 = std::uint32_t;
using S32 = std::int32_t;
using U64 = std::uint64_t;
using S64 = std::int64_t;

/// One 32-bit register across all lanes. A 64-bit value takes two rows, the low words first.
struct alignas(64) Row : std::array<U32, kWarpSize> {};

/// A step's operand, a row or a predicate: twice its index, plus 1 for a constant row or an
/// inverted predicate.
using Slot = std::uint32_t;

constexpr Slot next_row(Slot row) { return row + 2; }
constexpr Slot inverted(Slot predicate) { return predicate ^ 1; }

constexpr Slot kTrue = 0;
constexpr Slot kFalse = inverted(kTrue);
constexpr Slot kDiscardedPredicate = 2;
constexpr U32 kReservedPredicates = 2;

struct BlockState;
class WarpChecker;

/// The operands of one execution of an integer comparison, or one word of them.
struct Comparison {
  Row a, b;
  LaneMask lanes = 0;
  bool is_signed = false;
};

/// The warp state that a step operates on: registers, predicates and the execution mask.
struct Frame {
  Row* registers = nullptr;
  const Row* constants = nullptr;
  LaneMask* predicates = nullptr;
  LaneMask enabled = 0;  ///< The execution mask. Never empty.
  int warp = 0;
  BlockState* block = nullptr;
  int first_thread = 0;  ///< The thread of the block that lane 0 of these rows belongs to.
  std::vector<LaneAddresses>* addresses = nullptr;  ///< Where accesses are recorded.
  TraceChunk* chunk = nullptr;
  Cycle clock = 0;  ///< The issue cycle; valid only in deferred steps.
  U32 barrier_result = 0;
  WarpChecker* checker = nullptr;                  ///< Null if the hazard checks are off.
  std::vector<Comparison>* comparisons = nullptr;  ///< A log, which only an IndependentWarp keeps.

  const Row& row(Slot slot) const { return ((slot & 1) != 0 ? constants : registers)[slot >> 1]; }
  Row& target(Slot slot) const { return registers[slot >> 1]; }
  LaneMask predicate(Slot slot) const { return predicates[slot >> 1] ^ (0 - (slot & 1)); }
  int first_lane() const { return std::countr_zero(enabled); }

  void write(Slot slot, const Row& value) const {
    Row& old = target(slot);
    if (enabled == kAllLanes) {
      old = value;
      return;
    }
    const LaneMask mask = enabled;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const U32 chosen = 0 - (mask >> lane & 1);
      old[lane] = (value[lane] & chosen) | (old[lane] & ~chosen);
    }
  }

  void write_predicate(Slot slot, LaneMask value) const {
    LaneMask& old = predicates[slot >> 1];
    old = (value & enabled) | (old & ~enabled);
  }
};

struct Step;
/// Executes a step. It reads all inputs before it writes an output, and writes only enabled lanes.
using StepFunction = void (*)(const Step&, Frame&);

/// One micro-operation of a decoded instruction.
struct Step {
  StepFunction run = nullptr;
  const Instruction* instruction = nullptr;
  std::array<Slot, 4> out{};
  std::array<Slot, 10> in{};
};

/// A fault in one lane. Warp catches it, adds the thread and the PC, and throws a KernelFault.
struct LaneFault {
  int lane = 0;
  std::string what;
  KernelFault::Kind kind = KernelFault::Kind::other;
};

}  // namespace hgemmsim::functional
