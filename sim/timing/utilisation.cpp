#include "sim/timing/utilisation.hpp"

#include <algorithm>

#include "sim/config/instruction_cost.hpp"

namespace hgemmsim::timing {
namespace {

/// The cycles of work that a launch's instructions give the sub-cores' units, over the whole GPU.
struct SubCoreWork {
  double issues = 0, tensor_operands = 0, wgmma_banks = 0;
  std::array<double, kPipeCount> pipes{};
  std::array<double, kMaxRegisterBanks> register_banks{};
};

SubCoreWork sub_core_work(const Kernel& kernel, const LaunchTotals& totals) {
  SubCoreWork work;
  for (std::size_t pc = 0; pc < totals.instructions.size(); ++pc) {
    const auto executions = static_cast<double>(totals.instructions[pc].executions);
    const Instruction& instruction = kernel.program.instructions[pc];
    const Operation& operation = kernel.operations[pc];
    work.issues += executions;
    int in_pipe = std::max(operation.occupancy, operation.wgmma.arithmetic_cycles);
    if (instruction.opcode == Opcode::mma) {
      const MmaCost cost = mma_cost(instruction, kernel.gpu.datapath.tensor);
      in_pipe = cost.arithmetic_cycles;
      work.tensor_operands += executions * cost.operand_cycles;
    }
    work.pipes[static_cast<int>(instruction.pipe)] += executions * in_pipe;
    work.wgmma_banks += executions * operation.wgmma.bank_cycles;
    for (int bank = 0; bank < kMaxRegisterBanks; ++bank)
      work.register_banks[bank] += executions * operation.reads_after_reuse[bank];
  }
  return work;
}

}  // namespace

Utilisation utilisation_of(const Kernel& kernel, const LaunchTotals& totals) {
  const GpuConfig& gpu = kernel.gpu;
  const auto of_gpu = [&](double busy) {
    return std::min(1.0, busy / static_cast<double>(std::max<Cycle>(totals.active_cycles, 1)));
  };
  const auto of_sms = [&](double busy) { return of_gpu(busy / gpu.sm.count); };
  const auto of_sub_cores = [&](double busy) {
    return of_gpu(busy / (gpu.sm.count * gpu.sm.sub_cores));
  };

  SubCoreWork work = sub_core_work(kernel, totals);
  const BusyTimes& sms = totals.sm_busy;
  const MemorySystem::Activity& memory = totals.memory;
  work.pipes[static_cast<int>(Pipe::tensor)] += sms.tcgen05_arithmetic * gpu.sm.sub_cores;
  std::ranges::transform(work.pipes, work.pipes.begin(), of_sub_cores);
  const auto blocks = static_cast<double>(kernel.source.launch().grid.count());
  return {.issue = of_sub_cores(work.issues / gpu.sm.issue_width),
          .pipes = work.pipes,
          .tensor_operands = of_sub_cores(work.tensor_operands),
          .register_banks = of_sub_cores(std::ranges::max(work.register_banks)),
          .fetch = of_sms(totals.fetch_busy),
          // The warps of a warpgroup read the operands of their wgmma together.
          .l1_and_shared =
              of_sms(sms.access_banks + work.wgmma_banks / gpu.sm.sub_cores + sms.tcgen05_banks),
          .l1_tags = of_sms(sms.tags),
          .tma = of_sms(sms.tma),
          .cluster_network = of_sms(sms.cluster_network),
          .sm_reads = of_sms(sms.reads),
          .sm_writes = of_sms(sms.writes),
          .crossbar = of_gpu(memory.crossbar),
          .crossbar_writes = of_gpu(memory.crossbar_writes),
          .l2 = of_gpu(memory.l2),
          .l2_link = of_gpu(memory.l2_link),
          .chiplet_link = of_gpu(memory.chiplet_link),
          .dram = of_gpu(memory.dram),
          .remote_link = of_gpu(memory.remote_link),
          .block_dispatch =
              of_gpu(std::max(0.0, blocks * gpu.launch.block_interval - gpu.launch.dispatch_lead))};
}

}  // namespace hgemmsim::timing
