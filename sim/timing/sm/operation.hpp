#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/base/narrow.hpp"
#include "sim/config/gpu_config.hpp"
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

/// What timing needs to know of an instruction on one GPU.
struct Operation {
  /// The gate of instructions that go to the load-store unit; the others' is their port.
  static constexpr std::uint8_t kMemoryGate = kPortCount;
  static constexpr std::uint32_t kNoConstant = ~0U;

  Opcode opcode = Opcode::nop;
  Pipe pipe = Pipe::alu;
  std::uint8_t gate = 0;
  MemoryAction memory = MemoryAction::none;
  bool bypass_l1 = false, fills_line = false;
  Stall throttle = Stall::math_pipe_throttle;  ///< What waiting at its gate counts as.
  bool suspends = false;                       ///< A fence or a sleep.
  /// Nothing but the stall count before it can delay it, unless it is jumped to.
  bool only_follows = false;
  Control control;  ///< As compiled; `stall` below replaces its stall count.
  std::uint8_t partial_counter = kNoCounter, partial_limit = 0;  ///< Of wait_counter.
  std::uint16_t holds_dispatch = 0;  ///< Cycles after its own in which nothing can issue.
  int stall = 1;      ///< Cycles until the warp may issue again, on this GPU's datapath.
  int occupancy = 1;  ///< Of its pipe; for memory, of the sub-core's operand path.
  int latency = 1;
  int wgmma_cycles = 0;         ///< For which the tensor cores work after it has issued.
  std::uint32_t passed_by = 0;  ///< Of a barrier: the next instructions that need not wait for it.
  std::uint32_t constant_line = kNoConstant;
  std::uint32_t multiply_adds = 0;  ///< In the tensor cores.
  BankReads reads{};                ///< For memory, its results count too.
  BankReads reads_after_reuse{};    ///< When the warp's previous instruction issued just before.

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
