#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/base/narrow.hpp"
#include "sim/config/instruction_cost.hpp"
#include "sim/isa/program.hpp"
#include "sim/timing/statistics.hpp"

namespace hgemmsim::timing {

constexpr std::uint32_t kLineInstructions = kLineBytes / kInstructionBytes;
constexpr int kMaxRegisterBanks = 8;
using BankReads = std::array<std::uint8_t, kMaxRegisterBanks>;

/// What an instruction asks of the load-store unit.
enum class MemoryAction : std::uint8_t {
  none,
  exchange,  ///< Passes through the banks without touching memory: shuffles and movmatrix.
  load,
  store,
  atomic,
  copy,
  commit,
  fence,
  invalidate,
  barrier,  ///< Queues behind the accesses that it must order.
};

/// The timing descriptor of a static instruction on one GPU.
struct Operation {
  /// The issue port of the load-store unit. Every other instruction uses its pipe's port.
  static constexpr std::uint8_t kMemoryPort = kPortCount;
  static constexpr std::uint32_t kNoConstant = ~0U;

  Opcode opcode = Opcode::nop;
  Pipe pipe = Pipe::alu;
  std::uint8_t port = 0;
  MemoryAction memory = MemoryAction::none;
  bool bypass_l1 = false, fills_line = false, fences_beyond_block = false;
  Stall throttle = Stall::math_pipe_throttle;  ///< The stall reason while the port is closed.
  bool suspends = false;                       ///< A fence or a sleep.
  /// Only the previous instruction's stall count can delay this one, unless it is jumped to.
  bool only_follows = false;
  Control control;  ///< As compiled; `stall` below replaces its stall count.
  /// The scoreboard that a wait_counter awaits, and the count to which it must fall.
  std::uint8_t partial_counter = kNoCounter, partial_limit = 0;
  /// Cycles after the issue in which the sub-core can issue nothing.
  std::uint16_t holds_dispatch = 0;
  int stall = 1;  ///< Cycles until the warp may issue again, on this GPU's datapath.
  /// Cycles for which it holds its pipe or, for memory, the sub-core's operand path.
  int occupancy = 1;
  int latency = 1;
  /// For a barrier, the number of following instructions that need not wait for it.
  std::uint32_t passed_by = 0;
  std::uint32_t constant_line = kNoConstant;
  std::uint32_t multiply_adds = 0;  ///< Multiply-adds in the tensor cores.
  /// Reads of each register bank. A memory instruction's results count too.
  BankReads reads{};
  BankReads reads_after_reuse{};  ///< The reads that remain if the same warp issued just before.
  std::uint8_t read_banks = 0;    ///< A bit for each bank that it reads.
  /// Whether it is arithmetic on the register file, and so competes with a running wgmma.
  bool uses_registers = false;
  /// An mbarrier instruction waits behind the warp's wgmma instructions, but not for the banks.
  bool is_on_mbarrier = false;
  ProductCost wgmma;

  /// Whether nothing comes back from L2 but an acknowledgement.
  bool only_writes() const {
    return memory == MemoryAction::store ||
           (memory == MemoryAction::atomic && control.write_counter == kNoCounter);
  }
};

/// Throws InputError if the program needs a unit that the GPU does not have.
std::vector<Operation> decode_operations(const Program& program, const GpuConfig& gpu);

/// The line of the constant cache that holds a byte of a bank.
constexpr std::uint32_t constant_line(std::uint32_t bank, std::uint64_t offset) {
  constexpr std::uint64_t kBankBytes = 0x10000;
  return narrow<std::uint32_t>((bank * kBankBytes + offset % kBankBytes) / kLineBytes);
}

}  // namespace hgemmsim::timing
