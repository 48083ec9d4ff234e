#include "sim/report/energy.hpp"

#include "sim/config/scaling.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

constexpr double kMicrojoules = 1e-6;  ///< Microjoules per picojoule.

double register_accesses(const Report& report) {
  double accesses = 0;
  for (std::size_t pc = 0; pc < report.statistics.instructions.size(); ++pc) {
    int words = 0;
    const auto count = [&](const Operand& operand) {
      if (operand.kind == Operand::Kind::reg && !operand.uniform) words += operand.words;
    };
    const Instruction& instruction = report.program.instructions[pc];
    for_each_read(instruction, count);
    for (const Operand& operand : instruction.destinations) count(operand);
    accesses += share(words * report.statistics.instructions[pc].enabled_lanes, kWarpSize);
  }
  return accesses;
}

}  // namespace

std::vector<EnergyTerm> energy_terms(const Report& report, double time_us) {
  const Statistics& statistics = report.statistics;
  const Counters& counters = statistics.counters;
  const double of_data = kMicrojoules * report.gpu.power.data_activity;
  using Config = EnergyConfig;
  return {
      {"idle_power", &Config::idle_watts, time_us},
      {"busy_cycle", &Config::busy_cycle,
       kMicrojoules * (counters.issued_slots + counters.stalled_slots) / report.gpu.sm.issue_width},
      {"instruction", &Config::instruction, kMicrojoules * counters.warp_instructions},
      {"register_access", &Config::register_access, of_data * register_accesses(report)},
      {"tensor_multiply_add", &Config::tensor_multiply_add,
       of_data * counters.tensor_multiply_adds},
      {"wavefront", &Config::wavefront, of_data * statistics.access_bank_cycles},
      {"l2_sector", &Config::l2_sector, kMicrojoules * counters.l2_sectors},
      {"dram_byte", &Config::dram_byte,
       kMicrojoules * (counters.dram_read_bytes + counters.dram_write_bytes)},
  };
}

std::optional<Energy> estimate_energy(const Report& report) {
  const double time_us = report.statistics.back_to_back_us;
  const GpuConfig& gpu = report.gpu;
  const EnergyConfig coefficients = scaled_energy(gpu);
  Energy energy{.idle_watts = coefficients.idle_watts, .leakage_watts = leakage_watts(gpu)};
  for (const EnergyTerm& term : energy_terms(report, time_us)) {
    energy.parts_uj.push_back({term.name, term.weight * (coefficients.*term.coefficient)});
    energy.total_uj += energy.parts_uj.back().value;
  }
  if (energy.total_uj == 0) return std::nullopt;
  if (gpu.chiplets.count > 1) {
    const double bytes =
        1.0 * report.statistics.counters.l2_cross_chiplet_sectors * gpu.cache.sector_bytes;
    energy.parts_uj.push_back({"chiplet_byte", kMicrojoules * bytes * gpu.scaling.chiplet_byte});
    energy.total_uj += energy.parts_uj.back().value;
  }
  energy.average_watts = share(energy.total_uj, time_us);
  return energy;
}

}  // namespace hgemmsim
