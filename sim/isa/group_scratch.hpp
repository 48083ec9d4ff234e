#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/isa/program.hpp"
#include "sim/isa/targets.hpp"

// Cooperative groups that are wider than a warp synchronise through a scratch area in shared
// memory. Code finds the area's address at Abi::group_scratch_word.
namespace hgemmsim {

constexpr std::uint32_t kGroupScratchBytes = 288;

/// Whether the code reads a word that the driver leaves in constant bank 0; see Abi.
inline bool reads_driver_word(const Program& program, std::uint16_t word) {
  if (word >= program.parameter_base) return false;
  return std::ranges::any_of(program.instructions, [&](const Instruction& instruction) {
    const Address& address = instruction.address;
    return (address.space == Space::constant && address.bank == 0 && address.offset == word) ||
           std::ranges::count(instruction.sources, Operand::constant(0, word)) != 0;
  });
}

/// The scratch area's offset from Program::shared_base. The area follows the kernel's own memory,
/// so that a null address faults.
inline std::uint64_t group_scratch_offset(const Program& program, const Launch& launch) {
  return (std::uint64_t{program.static_shared_bytes} + launch.dynamic_shared_bytes + 15) / 16 * 16;
}

/// The shared memory that a block can reach.
inline std::uint64_t reachable_shared_bytes(const Program& program, const Launch& launch) {
  if (reads_driver_word(program, abi_of(program).group_scratch_word))
    return group_scratch_offset(program, launch) + kGroupScratchBytes;
  // The compiler widens a load of the last variable to as much as 16 bytes.
  const std::uint64_t static_bytes = program.static_shared_bytes;
  return std::max(static_bytes + launch.dynamic_shared_bytes, (static_bytes + 15) / 16 * 16);
}

}  // namespace hgemmsim
