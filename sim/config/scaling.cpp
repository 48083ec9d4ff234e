#include "sim/config/scaling.hpp"

#include <algorithm>
#include <cmath>

namespace hgemmsim {
namespace {

/// The quantities of a design that its cost follows. All but the clocks and `per_` are totals over
/// the GPU.
struct Design {
  double issue_slots, warps, pipe_lanes, fp64_lanes, multiply_adds;
  double registers, register_ports, l1_bytes, l1_banks, l2_bytes, l2_width;
  double sm_ports, gpc_ports, l2_links, dram_gb_per_s;
  double per_sub_core_registers, per_sm_l1_bytes, per_sm_banks, per_sector_bytes;
  double sm_mhz, l2_mhz;
};

Design design_of(const GpuConfig& gpu) {
  const double sms = gpu.sm.count;
  const double sub_cores = sms * gpu.sm.sub_cores;
  const auto lanes = [&](Pipe pipe) {
    return sub_cores * kWarpSize / gpu.datapath.pipe(pipe).interval;
  };
  const TensorConfig& tensor = gpu.datapath.tensor;
  const CrossbarConfig& crossbar = gpu.crossbar;
  return {.issue_slots = sub_cores * gpu.sm.issue_width,
          .warps = sms * gpu.sm.max_warps,
          .pipe_lanes = lanes(Pipe::alu) + lanes(Pipe::fp32) + lanes(Pipe::imad) +
                        lanes(Pipe::fp16) + lanes(Pipe::fp16_mma) + lanes(Pipe::sfu),
          .fp64_lanes = lanes(Pipe::fp64),
          .multiply_adds = sub_cores * tensor.units * tensor.m * tensor.n * tensor.k,
          .registers = sms * gpu.sm.registers,
          .register_ports = sub_cores * (4.0 * gpu.sm.register_banks * gpu.isa.warp_size +
                                         tensor.operand_bytes_per_cycle),
          .l1_bytes = sms * gpu.l1.bytes,
          .l1_banks = sms * gpu.shared.banks / gpu.shared.wavefront_cycles,
          .l2_bytes = static_cast<double>(gpu.l2.bytes),
          .l2_width = gpu.l2.slices * gpu.l2.slice_bytes_per_cycle,
          .sm_ports = sms * (crossbar.sm_read_bytes_per_cycle + crossbar.sm_write_bytes_per_cycle),
          .gpc_ports = gpu.sm.gpcs *
                       (crossbar.gpc_read_bytes_per_cycle + crossbar.gpc_write_bytes_per_cycle),
          .l2_links = gpu.l2.partitions > gpu.chiplets.count
                          ? gpu.l2.partitions * gpu.l2.link_bytes_per_cycle
                          : 0,
          .dram_gb_per_s = peak_dram_gb_per_s(gpu),
          .per_sub_core_registers = 1.0 * gpu.sm.registers / gpu.sm.sub_cores,
          .per_sm_l1_bytes = 1.0 * gpu.l1.bytes,
          .per_sm_banks = 1.0 * gpu.shared.banks,
          .per_sector_bytes = 1.0 * gpu.cache.sector_bytes,
          .sm_mhz = gpu.clocks.sm_mhz,
          .l2_mhz = gpu.clocks.l2_mhz};
}

/// Compares a GPU with an earlier design, or with itself if that is null.
class Growth {
 public:
  Growth(const GpuConfig& gpu, const GpuConfig* before)
      : gpu_(gpu),
        before_gpu_(before != nullptr ? *before : gpu),
        now_(design_of(gpu)),
        before_(design_of(before_gpu_)) {}

  /// 1 if the reference has none of the quantity.
  double of(double Design::*quantity) const {
    return before_.*quantity > 0 ? now_.*quantity / before_.*quantity : 1;
  }

  /// The cells grow with the capacity. Each bank's periphery grows with the root of its capacity.
  double of_array(double Design::*capacity, double Design::*width) const {
    const double cells = gpu_.scaling.cell_share;
    return cells * of(capacity) + (1 - cells) * std::sqrt(of(capacity) * of(width));
  }

  /// Wires in proportion to the width of all ports. A link crosses the chip, and counts four times.
  double of_crossbar() const {
    constexpr double kLinkLength = 4;
    const auto wires = [](const Design& design) {
      return design.sm_ports + design.gpc_ports + kLinkLength * design.l2_links;
    };
    return wires(now_) / wires(before_);
  }

  /// The energy of an access follows the length of its wires.
  double of_access(double size_growth) const {
    return std::pow(size_growth, gpu_.scaling.array_exponent);
  }

  double of_voltage(double Design::*clock) const {
    const double needed = std::pow(of(clock), gpu_.power.voltage_exponent / 2);
    return gpu_.power.voltage * std::max(needed, gpu_.scaling.min_voltage);
  }

  /// Without `area` keys, the chip is taken to grow as its SMs do.
  double of_chip() const {
    const double before = area_of(before_gpu_).total_mm2;
    return before > 0 ? area_of(gpu_).total_mm2 / before : of(&Design::registers);
  }

  double of_leakage() const {
    return of_chip() * std::pow(of_voltage(&Design::sm_mhz), gpu_.scaling.leakage_exponent);
  }

 private:
  const GpuConfig &gpu_, &before_gpu_;
  Design now_, before_;
};

double square(double value) { return value * value; }

EnergyConfig energy_after(const Growth& growth, const GpuConfig& gpu) {
  const ScalingConfig& laws = gpu.scaling;
  const double in_sm = square(growth.of_voltage(&Design::sm_mhz));
  EnergyConfig energy = gpu.energy;
  energy.idle_watts *=
      1 + laws.leakage_share * (growth.of_leakage() - 1) +
      laws.clock_share * (growth.of_chip() * growth.of(&Design::sm_mhz) * in_sm - 1) +
      laws.dram_share * (growth.of(&Design::dram_gb_per_s) - 1);
  energy.busy_cycle *= in_sm;
  energy.instruction *= in_sm;
  energy.register_access *= in_sm * growth.of_access(growth.of(&Design::per_sub_core_registers));
  energy.tensor_multiply_add *= in_sm;
  energy.wavefront *= in_sm * growth.of(&Design::per_sm_banks) *
                      growth.of_access(growth.of(&Design::per_sm_l1_bytes));
  energy.l2_sector *= square(growth.of_voltage(&Design::l2_mhz)) *
                      growth.of(&Design::per_sector_bytes) * growth.of_access(growth.of_chip());
  return energy;
}

/// False for a coefficient that a description sets for its own design.
bool is_inherited(const GpuConfig& gpu, double EnergyConfig::*coefficient) {
  const GpuConfig& file = gpu.before_settings ? *gpu.before_settings : gpu;
  return gpu.reference && file.energy.*coefficient == gpu.reference->energy.*coefficient;
}

}  // namespace

Area area_of(const GpuConfig& gpu) {
  const Growth growth(gpu, gpu.reference.get());
  const AreaConfig& keys = gpu.area;
  Area area{{
      {"schedulers",
       keys.schedulers * (growth.of(&Design::issue_slots) + growth.of(&Design::warps)) / 2},
      {"pipes", keys.pipes * growth.of(&Design::pipe_lanes)},
      {"fp64", keys.fp64 * growth.of(&Design::fp64_lanes)},
      {"tensor_cores", keys.tensor_cores * growth.of(&Design::multiply_adds)},
      {"registers", keys.registers * growth.of_array(&Design::registers, &Design::register_ports)},
      {"l1", keys.l1 * growth.of_array(&Design::l1_bytes, &Design::l1_banks)},
      {"crossbar", keys.crossbar * growth.of_crossbar()},
      {"l2", keys.l2 * growth.of_array(&Design::l2_bytes, &Design::l2_width)},
      {"dram_interface", keys.dram_interface * growth.of(&Design::dram_gb_per_s)},
      {"io", keys.io},
  }};
  for (const Area::Part& part : area.parts) area.total_mm2 += part.mm2;
  if (area.total_mm2 == 0 || gpu.chiplets.count == 1) return area;
  const double tb_per_s =
      gpu.chiplets.count * gpu.chiplets.link_bytes_per_cycle * gpu.clocks.l2_mhz / 1e6;
  area.parts.push_back({"chiplet_links", tb_per_s * gpu.scaling.chiplet_link_area});
  area.total_mm2 += area.parts.back().mm2;
  return area;
}

EnergyConfig scaled_energy(const GpuConfig& gpu) {
  using Config = EnergyConfig;
  const EnergyConfig inherited = energy_after(Growth(gpu, gpu.reference.get()), gpu);
  EnergyConfig energy = energy_after(Growth(gpu, gpu.before_settings.get()), gpu);
  for (const auto coefficient :
       {&Config::idle_watts, &Config::busy_cycle, &Config::instruction, &Config::register_access,
        &Config::tensor_multiply_add, &Config::wavefront, &Config::l2_sector}) {
    if (is_inherited(gpu, coefficient)) energy.*coefficient = inherited.*coefficient;
  }
  return energy;
}

double leakage_watts(const GpuConfig& gpu) {
  const Growth growth(
      gpu,
      (is_inherited(gpu, &EnergyConfig::idle_watts) ? gpu.reference : gpu.before_settings).get());
  return gpu.energy.idle_watts * gpu.scaling.leakage_share * growth.of_leakage();
}

}  // namespace hgemmsim
