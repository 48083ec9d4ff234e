#include "sim/timing/sm/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/base/error.hpp"
#include "sim/base/lanes.hpp"
#include "sim/base/narrow.hpp"
#include "sim/base/numbers.hpp"
#include "sim/config/instruction_cost.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/timing/sm/register_reads.hpp"
#include "sim/timing/sm/scoreboard.hpp"

namespace hgemmsim::timing {
namespace {

MemoryAction memory_action(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (is_block_barrier(opcode)) return MemoryAction::barrier;
  if (instruction.pipe != Pipe::memory) return MemoryAction::none;
  switch (opcode) {
    case Opcode::ld:
    case Opcode::ldmatrix:
      return MemoryAction::load;
    case Opcode::st:
    case Opcode::stmatrix:
      return MemoryAction::store;
    case Opcode::atom:
      return MemoryAction::atomic;
    case Opcode::cp_async:
      return MemoryAction::copy;
    case Opcode::cp_async_commit:
      return MemoryAction::commit;
    case Opcode::mbarrier_arrive:
      return instruction.modifiers.after_copies ? MemoryAction::commit : MemoryAction::exchange;
    case Opcode::fence:
      return MemoryAction::fence;
    case Opcode::invalidate_l1:
      return MemoryAction::invalidate;
    default:
      return MemoryAction::exchange;
  }
}

int operand_path_cycles(const Instruction& instruction, const GpuConfig& gpu) {
  int words = 0;
  for_each_read(instruction, [&](const Operand& operand) {
    if (reads_register_file(operand)) words += operand.words;
  });
  return std::max(pipe_occupancy(instruction, gpu.datapath),
                  divide_up(words * gpu.isa.warp_size * 4, gpu.lsu.operand_bytes_per_cycle));
}

/// Whether a warp may issue the instruction while its barrier is incomplete.
bool passes_barrier(const Instruction& instruction) {
  const Pipe pipe = instruction.pipe;
  if (pipe == Pipe::branch || pipe == Pipe::special || pipe == Pipe::constant ||
      pipe == Pipe::memory)
    return false;
  if (pipe == Pipe::uniform && instruction.opcode == Opcode::mov) return false;
  return !is_asynchronous(instruction.opcode) &&
         std::ranges::count(instruction.sources, Operand::Kind::special, &Operand::kind) == 0;
}

void send_to_memory(Operation& operation, const Instruction& instruction, const GpuConfig& gpu) {
  operation.port = Operation::kMemoryPort;
  operation.latency =
      gpu.shared.latency + (uses_mbarrier(instruction.opcode) ? gpu.mbarrier.latency : 0);
  operation.occupancy = operand_path_cycles(instruction, gpu);
  if (gpu.sm.memory_takes_banks)
    operation.reads = registers_moved(instruction, gpu.sm.register_banks);
  operation.reads_after_reuse = operation.reads;
  const bool stays_in_sm = instruction.address.space == Space::shared ||
                           operation.memory == MemoryAction::exchange ||
                           operation.memory == MemoryAction::barrier;
  operation.throttle = stays_in_sm ? Stall::mio_throttle : Stall::lg_throttle;
}

void send_to_pipe(Operation& operation, const Instruction& instruction, const GpuConfig& gpu) {
  operation.port = narrow<std::uint8_t>(gpu.datapath.pipe(instruction.pipe).port);
  operation.occupancy = pipe_occupancy(instruction, gpu.datapath);
  if (instruction.pipe == Pipe::imad && instruction.passes > 1) {
    // The warp's own stall count starts only after the hold, and with the last pass.
    const int earlier_passes = operation.occupancy - operation.occupancy / instruction.passes;
    operation.holds_dispatch = narrow<std::uint16_t>(gpu.sm.wide_multiply_hold);
    operation.stall += std::max(gpu.sm.wide_multiply_hold, earlier_passes);
  }
  if (instruction.pipe == Pipe::special) {
    if (std::ranges::any_of(instruction.destinations, &Operand::uniform)) {
      operation.latency += gpu.sm.uniform_write_latency;
    } else {
      // The instruction needs room in the memory queue, though it leaves at once.
      operation.port = Operation::kMemoryPort;
      operation.throttle = Stall::mio_throttle;
    }
  }
}

void note_conflicts_with_wgmma(Operation& operation, const Instruction& instruction) {
  operation.is_on_mbarrier = uses_mbarrier(instruction.opcode);
  for (std::size_t bank = 0; bank < operation.reads.size(); ++bank)
    operation.read_banks |= operation.reads[bank] > 0 ? 1 << bank : 0;
  operation.uses_registers = operation.port != Operation::kMemoryPort &&
                             instruction.pipe != Pipe::uniform &&
                             instruction.opcode != Opcode::wgmma &&
                             (operation.read_banks != 0 ||
                              std::ranges::any_of(instruction.destinations, reads_register_file));
}

Operation decode_operation(const Instruction& instruction, ReuseCache& reuse,
                           const Program& program, const GpuConfig& gpu) {
  Operation operation{.opcode = instruction.opcode,
                      .pipe = instruction.pipe,
                      .memory = memory_action(instruction),
                      .bypass_l1 = instruction.modifiers.bypass_l1 || instruction.modifiers.strong,
                      .fills_line = instruction.modifiers.fills_line,
                      .fences_beyond_block = instruction.modifiers.beyond_block,
                      .control = instruction.control};
  operation.suspends =
      operation.memory == MemoryAction::fence || instruction.opcode == Opcode::nanosleep;
  operation.stall = std::max<int>(instruction.control.stall, 1);
  operation.latency = result_latency(instruction, gpu.datapath);
  const int banks = gpu.sm.register_banks;
  if (operation.memory != MemoryAction::none) {
    send_to_memory(operation, instruction, gpu);
  } else {
    send_to_pipe(operation, instruction, gpu);
    operation.reads = ReuseCache(banks).read(instruction);
    if (!gpu.sm.reuse_cache || instruction.pipe == Pipe::branch) reuse.clear();
    operation.reads_after_reuse = reuse.read(instruction);
  }
  if (program.isa == Isa::ptx)
    operation.reads = operation.reads_after_reuse = evenly(operation.reads, banks);
  if (instruction.pipe == Pipe::tensor)
    operation.multiply_adds =
        narrow<std::uint32_t>(std::int64_t{tensor_results(instruction)} * instruction.shape.k);
  if (instruction.opcode == Opcode::wgmma) operation.wgmma = wgmma_cost(instruction, gpu);
  note_conflicts_with_wgmma(operation, instruction);
  // The TMA unit holds and releases a commit's scoreboards.
  if (instruction.opcode == Opcode::cp_bulk_commit)
    operation.control.read_counter = operation.control.write_counter = kNoCounter;
  if (instruction.opcode == Opcode::wait_counter) {
    operation.partial_counter = narrow<std::uint8_t>(instruction.sources.at(0).value);
    operation.partial_limit = narrow<std::uint8_t>(
        std::min<std::uint64_t>(instruction.sources.at(1).value, Scoreboard::kHighestLimit));
  }
  for_each_read(instruction, [&](const Operand& operand) {
    if (operand.kind == Operand::Kind::constant)
      operation.constant_line = constant_line(operand.index, operand.value);
  });
  if (const Address& address = instruction.address; address.space == Space::constant)
    operation.constant_line = constant_line(address.bank, address.offset);
  return operation;
}

/// The compiler spaced instructions for its own target. A what-if datapath moves each stall count
/// by as much as it moves the least safe count.
void respace(std::vector<Operation>& operations, const Program& program, const GpuConfig& gpu) {
  if (gpu.datapath == gpu.compiler_datapath) return;
  const std::vector<int> needed = derive_stalls(program, gpu.datapath, true);
  const std::vector<int> assumed = derive_stalls(program, gpu.compiler_datapath, true);
  for (std::size_t i = 0; i < operations.size(); ++i) {
    int& stall = operations[i].stall;
    int surplus = narrow<int>(1 - (Cycle{stall} + needed[i] - assumed[i]));
    stall = std::max(1 - surplus, 1);
    // A count holds at most 15, so the compiler may have begun this wait some instructions earlier.
    for (std::size_t j = i;
         surplus > 0 && j-- > 0 && std::cmp_less_equal(i - j, gpu.sm.stall_lookback);) {
      if (program.instructions[j].pipe == Pipe::branch) break;
      int& earlier = operations[j].stall;
      const int spared = std::clamp(earlier - needed[j], 0, surplus);
      earlier -= spared;
      surplus -= spared;
    }
  }
}

}  // namespace

std::vector<Operation> decode_operations(const Program& program, const GpuConfig& gpu) {
  std::vector<Operation> operations;
  ReuseCache reuse(gpu.sm.register_banks);
  for (const Instruction& instruction : program.instructions) {
    if (instruction.pipe == Pipe::tensor && gpu.datapath.tensor.units == 0) {
      throw InputError({program.listing_file, static_cast<int>(instruction.listing_line)},
                       fmt::format("'{}' needs a tensor core, but tensor.units is 0",
                                   instruction.original.empty() ? "mma" : instruction.original));
    }
    Operation operation = decode_operation(instruction, reuse, program, gpu);
    operation.only_follows = operations.size() % kLineInstructions != 0 &&
                             operation.control.wait_mask == 0 && !operation.is_on_mbarrier &&
                             operation.partial_counter == kNoCounter &&
                             operation.constant_line == Operation::kNoConstant;
    if (instruction.opcode == Opcode::bar_sync && gpu.sm.barrier_defers &&
        program.isa == Isa::sass) {
      const auto next = program.instructions.begin() + std::ssize(operations) + 1;
      operation.passed_by = narrow<std::uint32_t>(
          std::find_if_not(next, program.instructions.end(), passes_barrier) - next);
    }
    operations.push_back(operation);
  }
  respace(operations, program, gpu);
  return operations;
}

}  // namespace hgemmsim::timing
