#include "sim/report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "sim/config/instruction_cost.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/units.hpp"

namespace hgemmsim {

double peak_tensor_tflops(const Report& report) {
  const std::vector<Instruction>& code = report.program.instructions;
  const auto& statistics = report.statistics.instructions;
  double rate = 1;
  std::uint64_t most = 0;
  for (std::size_t pc = 0; pc < statistics.size(); ++pc) {
    const bool is_product = code[pc].opcode == Opcode::tcgen05_mma ||
                            (multiplies_matrices(code[pc].opcode) && tensor_results(code[pc]) > 0);
    if (!is_product || statistics[pc].executions <= most) continue;
    most = statistics[pc].executions;
    rate = tensor_rate(code[pc], report.gpu.datapath.tensor.rates);
  }
  return rate * peak_tensor_tflops(report.gpu);
}

std::optional<Throughput> throughput(const Report& report) {
  if (!report.operations) return std::nullopt;
  const bool tensor = report.statistics.counters.tensor_multiply_adds > 0;
  return Throughput{share(*report.operations, report.statistics.time_us * 1e6),
                    tensor ? peak_tensor_tflops(report) : peak_half_tflops(report.gpu), tensor};
}

std::vector<NamedFigure> unit_utilisation(const Statistics& statistics) {
  std::vector<NamedFigure> units;
  for (const UnitLoad& unit : unit_loads(statistics)) units.push_back({unit.name, unit.busy});
  return units;
}

std::vector<NamedFigure> warp_stalls(const Statistics& statistics) {
  std::vector<NamedFigure> stalls(kStallCount);
  for (int reason = 0; reason < kStallCount; ++reason) {
    stalls[reason] = {kStallNames[reason],
                      share(statistics.warp_cycles[reason], statistics.counters.warp_instructions)};
  }
  return stalls;
}

double waves(const Report& report) {
  return share(report.launch.grid.count(), report.occupancy.blocks_per_sm * report.gpu.sm.count);
}

std::uint64_t simulated_instructions(const Report& report) {
  return report.sample ? report.sample->warp_instructions
                       : report.statistics.counters.warp_instructions;
}

double simulated_share(const Report& report) {
  return share(simulated_instructions(report), report.statistics.counters.warp_instructions);
}

double dram_gb_per_s(const Statistics& statistics) {
  const Counters& counters = statistics.counters;
  return share(counters.dram_read_bytes + counters.dram_write_bytes, statistics.time_us * 1e3);
}

std::optional<std::uint32_t> worst_bank_conflict(const Statistics& statistics) {
  const auto excess = [](const InstructionStatistics& instruction) {
    return static_cast<std::int64_t>(instruction.shared_wavefronts -
                                     instruction.shared_wavefronts_ideal);
  };
  const auto worst = std::ranges::max_element(statistics.instructions, {}, excess);
  if (worst == statistics.instructions.end() || excess(*worst) <= 0) return std::nullopt;
  return worst - statistics.instructions.begin();
}

}  // namespace hgemmsim
