#pragma once

#include "sim/isa/group_scratch.hpp"

// The grid's barrier of cooperative groups counts in global memory that the driver provides. Code
// finds its address in two words of constant bank 0, which PTX calls %envreg1 and %envreg2.
namespace hgemmsim {

constexpr std::uint64_t kGridWorkspace = 0x7b00'0000'0000;
constexpr std::uint32_t kGridWorkspaceBytes = 8;
/// The upper half of the address. The lower follows it.
constexpr std::uint16_t kGridWorkspaceWord = 0x44;
constexpr std::uint16_t kGridWorkspaceWordBeforeSm90 = 0x8c;

inline std::uint16_t grid_workspace_word(const Program& program) {
  return has_older_driver_words(program) ? kGridWorkspaceWordBeforeSm90 : kGridWorkspaceWord;
}

}  // namespace hgemmsim
