#pragma once

#include <deque>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/functional/block_state.hpp"
#include "sim/functional/lane_kernels.hpp"

namespace hgemmsim::functional {

/// Thrown while decoding an instruction that cannot be executed.
struct Unsupported {
  std::string why;
};

/// The steps of a whole program, and the storage that they use.
struct StepPool {
  std::vector<Step> steps;
  std::vector<Row> constants;  ///< Immediates and constant-bank operands, broadcast to all lanes.
  std::map<U64, Slot> constant_slots;
  std::deque<Instruction> parts;  ///< See StepBuilder::part().
  U32 rows = 0;                   ///< Rows per warp: the program's registers, then scratch rows.
  U32 predicates = 0;
};

/// Appends the steps of one instruction to a pool. Operand modifiers become steps of their own
/// that leave their result in scratch rows. Operands that do not fit throw Unsupported.
class StepBuilder {
 public:
  using Slots = std::initializer_list<Slot>;

  StepBuilder(const Instruction& decoded, LaunchState& launch, StepPool& pool);

  const Instruction& instruction;
  const Modifiers& modifiers;

  /// A builder for a simpler instruction that does a part of this one's work, and cannot fault. The
  /// two share their scratch rows, so a value must not stay in one across the part.
  StepBuilder part(Instruction simpler) const {
    return {pool_.parts.emplace_back(std::move(simpler)), launch_, pool_};
  }

  const LaneKernels& kernels() const { return launch_.kernels; }
  bool has_independent_warps() const { return launch_.independent_warps; }
  bool lacks_global_data() const { return launch_.lacks_global_data; }
  const Operand& operand(std::size_t source) const;
  bool has_source(std::size_t source) const;
  bool has_destination(std::size_t destination) const;

  /// A source, read as `type`, with its modifiers applied.
  Slot value(const Operand& operand, Type type);
  Slot source(std::size_t source, Type type) { return value(operand(source), type); }
  Slot source(std::size_t source) { return value(operand(source), instruction.type); }
  /// As source(), and an integer under 32 bits is extended to 32.
  Slot extended(std::size_t source, Type type);
  Slot predicate(const Operand& operand) const;
  Slot predicate(std::size_t source, Slot if_absent) const;
  /// The value of a source that must be an immediate.
  U64 immediate(std::size_t source) const;

  /// A destination's row. An absent destination gets a scratch row.
  Slot destination(std::size_t destination, int words);
  Slot predicate_destination(std::size_t destination) const;

  /// constant() and scratch() each allocate two rows, enough for 64 bits.
  Slot constant(U64 value);
  Slot scratch();
  Slot scratch_predicate();

  void emit(StepFunction function, std::span<const Slot> out, std::span<const Slot> in);
  void emit(StepFunction function, Slots out, Slots in);
  void emit(LaneOp operation, Slots out, Slots in);
  /// Emits an operation into new scratch rows, and returns them.
  Slot compute(LaneOp operation, Slots in);
  /// Emits an operation into the instruction's first destination.
  void finish(LaneOp operation, Slots in, int words = 1);
  /// Emits a predicate lookup table: out = bit 4a + 2b + c of `table`.
  void emit_logic(Slot out, Slot a, Slot b, Slot c, U32 table);

  /// Gives every lane of the uniform destinations the result of the first enabled lane.
  void broadcast_uniform_results();

  void require_defined_constant(U32 bank, U64 offset) const;

 private:
  Slot unmodified(const Operand& operand, int words);
  Slot register_slot(const Operand& operand) const;
  U64 constant_bits(const Operand& operand) const;
  Slot apply_sign(Slot slot, const Operand& operand, Type type);

  LaunchState& launch_;
  StepPool& pool_;
  U32 next_row_;
  U32 next_predicate_;
};

inline void require(bool condition, const char* why) {
  if (!condition) throw Unsupported{why};
}

constexpr const char* kWrongType = "it does not take this type";

// The columns of a truth table.
constexpr U32 kTableA = 0xf0;
constexpr U32 kTableB = 0xcc;
constexpr U32 kTableC = 0xaa;

}  // namespace hgemmsim::functional
