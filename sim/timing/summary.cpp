#include "sim/timing/summary.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/timing/utilisation.hpp"

namespace hgemmsim::timing {
namespace {

void add_to(InstructionStatistics& total, const InstructionStatistics& part) {
  total.executions += part.executions;
  total.active_lanes += part.active_lanes;
  total.enabled_lanes += part.enabled_lanes;
  total.divergent_branches += part.divergent_branches;
  total.shared_wavefronts += part.shared_wavefronts;
  total.shared_wavefronts_ideal += part.shared_wavefronts_ideal;
  total.worst_conflict = std::max(total.worst_conflict, part.worst_conflict);
  total.global_sectors += part.global_sectors;
  for (int reason = 0; reason < kStallCount; ++reason)
    total.warp_cycles[reason] += part.warp_cycles[reason];
  total.warp_cycles[static_cast<int>(Stall::selected)] += part.executions;
}

void count_instructions(const Kernel& kernel, Statistics& statistics) {
  InstructionStatistics all;
  Counters& counters = statistics.counters;
  for (std::size_t pc = 0; pc < statistics.instructions.size(); ++pc) {
    const InstructionStatistics& one = statistics.instructions[pc];
    const Instruction& instruction = kernel.program.instructions[pc];
    add_to(all, one);
    if (instruction.opcode == Opcode::bra) counters.branches += one.executions;
    counters.tensor_multiply_adds += one.executions * kernel.operations[pc].multiply_adds;
  }
  statistics.warp_cycles = all.warp_cycles;
  statistics.warp_cycles[static_cast<int>(Stall::selected)] = all.executions;
  counters.warp_instructions = counters.issued_slots = all.executions;
  counters.thread_instructions = all.active_lanes;
  counters.enabled_thread_instructions = all.enabled_lanes;
  counters.divergent_branches = all.divergent_branches;
  counters.shared_wavefronts = all.shared_wavefronts;
  counters.shared_wavefronts_ideal = all.shared_wavefronts_ideal;
}

}  // namespace

LaunchTotals add_up(const Kernel& kernel, const LaunchRun& launch, Cycle start, Cycle end) {
  LaunchTotals totals{.active_cycles = end - start,
                      .fastest_gpc_cycles = launch.clocks().most_cycles(),
                      .active_us = launch.clocks().microseconds(),
                      .instructions = std::vector<InstructionStatistics>(kernel.operations.size())};
  for (const Workspace& workspace : launch.workspaces()) {
    totals.sm_counters += workspace.counters;
    for (std::size_t pc = 0; pc < workspace.instructions.size(); ++pc)
      add_to(totals.instructions[pc], workspace.instructions[pc]);
  }
  for (InstructionStatistics& one : totals.instructions) {
    one.active_lanes += one.executions * kWarpSize;
    one.enabled_lanes += one.executions * kWarpSize;
  }
  for (const Sm& sm : launch.sms()) {
    totals.occupied_sm_cycles += sm.occupied_cycles(end);
    totals.occupied_scheduler_cycles += sm.scheduler_cycles(end);
    totals.sm_busy.add(sm.busy_times());
    totals.fetch_busy += static_cast<double>(sm.fetch_cycles());
  }
  return totals;
}

Statistics summarise(const Kernel& kernel, LaunchTotals totals) {
  const GpuConfig& gpu = kernel.gpu;
  const Cycle cycles = totals.fastest_gpc_cycles + launch_overhead_cycles(gpu);
  const Cycle active_cycles = totals.active_cycles;
  const double active_us = totals.active_us;
  const MemorySystem::Activity& memory = totals.memory;
  const double mhz =
      active_cycles > 0 ? static_cast<double>(active_cycles) / active_us : gpu.clocks.sm_mhz;
  Statistics statistics{
      .cycles = cycles,
      .active_cycles = active_cycles,
      .time_us = active_us + launch_overhead_us(gpu),
      .back_to_back_us = active_us + gpu.launch.back_to_back_overhead / gpu.launch.mhz,
      .sm_clock_mhz = std::round(mhz * 1000) / 1000,
      .counters = memory.counters,
      .utilisation = utilisation_of(kernel, totals),
      .access_bank_cycles = totals.sm_busy.access_banks,
      .instructions = std::move(totals.instructions)};
  Counters& counters = statistics.counters;
  counters += totals.sm_counters;
  count_instructions(kernel, statistics);

  const Cycle occupied = totals.occupied_sm_cycles;
  const Cycle with_warps = totals.occupied_scheduler_cycles * gpu.sm.issue_width;
  const int slots = gpu.sm.count * gpu.sm.sub_cores * gpu.sm.issue_width;
  counters.stalled_slots = with_warps - counters.issued_slots;
  counters.idle_slots = cycles * slots - with_warps;
  statistics.achieved_warps_per_sm =
      static_cast<double>(counters.warp_cycles) / static_cast<double>(std::max<Cycle>(occupied, 1));

  return statistics;
}

}  // namespace hgemmsim::timing
