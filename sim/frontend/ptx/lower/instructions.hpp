#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "sim/frontend/ptx/lower/lowering.hpp"

namespace hgemmsim::ptx {

/// How to lower the instructions whose name, up to its first dot, is `name`.
struct Rule {
  std::string_view name;
  void (*lower)(Lowering&);
};

/// One table for each family of instructions.
std::span<const Rule> arithmetic_rules();
std::span<const Rule> integer_rules();
std::span<const Rule> memory_rules();
std::span<const Rule> control_rules();
std::span<const Rule> call_rules();
std::span<const Rule> matrix_rules();
std::span<const Rule> asynchronous_rules();
std::span<const Rule> blackwell_rules();

inline auto all_rules() {
  return std::array{arithmetic_rules(), integer_rules(), memory_rules(),       control_rules(),
                    call_rules(),       matrix_rules(),  asynchronous_rules(), blackwell_rules()};
}

/// The names that lower_direct() takes, some of them more than once.
std::vector<std::string_view> direct_names();

/// Lowers an instruction that is one node with the same operands. False if `name` is not one.
bool lower_direct(std::string_view name, Lowering& in);

/// add, sub or mad with .cc, or addc, subc or madc.
void lower_with_carry(std::string_view name, Lowering& in);

void lower_move_of_128_bits(Lowering& in);
void lower_wmma(Lowering& in);
void lower_wgmma(Lowering& in);
void lower_tensormap(Lowering& in);
/// The forms of cp.async and cp.reduce.async with .bulk or .mbarrier.
void lower_bulk_copy(Lowering& in);
void lower_arrival_after_copies(Lowering& in);
/// Emits the complete-tx on the mbarrier at `address`, for `bytes` that st.async or red.async
/// wrote.
void complete_bytes(Lowering& in, const Term& address, int bytes);

/// Consumes .cta_group::1 or .cta_group::2, if there is one. Returns whether it was the second.
bool take_pair(Suffixes& suffixes);

/// The rank of the block that a shared address names.
Operand rank_of_address(Lowering& build, const Operand& address);

/// Read and write the words at an offset in a call parameter that is held in registers. A value
/// smaller than a word is in the low bits.
Operands read_passed(Lowering& in, const Term& address, std::uint64_t offset, int bytes);
void write_passed(Lowering& in, const Term& address, std::uint64_t offset, int bytes,
                  const Operands& words);

/// The result of an f32 function other than tanh with .approx, or of div with `.full`.
Operand approximate(Builder& build, Opcode opcode, const Operands& sources, bool flushes,
                    bool full);

/// The result of Opcode::div or Opcode::rem on 32-bit integers.
Operand divide_words(Builder& build, Opcode opcode, Type type, const Operand& a, const Operand& b);

}  // namespace hgemmsim::ptx
