#include "sim/analysis/roofline.hpp"

#include <algorithm>

#include "sim/analysis/access.hpp"
#include "sim/isa/types.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim::analysis {
namespace {

/// FLOPs per lane. A multiply-add that reads no register only moves a constant, and counts as 0.
int float_operations(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const bool computes = opcode == Opcode::add || opcode == Opcode::sub || opcode == Opcode::mul ||
                        opcode == Opcode::fma;
  if (!computes || !is_float(instruction.type) ||
      std::ranges::count(instruction.sources, Operand::Kind::reg, &Operand::kind) == 0)
    return 0;
  return (opcode == Opcode::fma ? 2 : 1) * (is_packed(instruction.type) ? 2 : 1);
}

}  // namespace

std::pair<std::string_view, double> Roofline::bound() const {
  const Ceiling& ceiling = *std::ranges::max_element(ceilings, {}, &Ceiling::operations);
  std::pair lowest(ceiling.name, ceiling.peak_tflops);
  for (const Level& level : levels) {
    if (level.bytes == 0) continue;
    const double roof = intensity(level) * level.peak_gb_per_s / 1000;
    if (roof < lowest.second) lowest = {level.name, roof};
  }
  return lowest;
}

Roofline roofline_of(const Report& report) {
  const GpuConfig& gpu = report.gpu;
  const Statistics& statistics = report.statistics;
  const Counters& counters = statistics.counters;
  double halves = 0;
  double others = 0;
  for (std::size_t pc = 0; pc < statistics.instructions.size(); ++pc) {
    const Instruction& instruction = report.program.instructions[pc];
    (is_half(instruction.type) ? halves : others) +=
        1.0 * float_operations(instruction) * statistics.instructions[pc].enabled_lanes;
  }
  const double tensor = 2.0 * counters.tensor_multiply_adds;
  const double sm_gigacycles = gpu.sm.count * gpu.clocks.sm_mhz / 1000;
  const double f32_tflops = 2 * kWarpSize * gpu.sm.sub_cores * sm_gigacycles /
                            gpu.datapath.pipe(Pipe::fp32).interval / 1000;
  const double bytes_per_cycle = 1.0 * gpu.shared.banks * kWordBytes / gpu.shared.wavefront_cycles;
  const double bank_cycles =
      statistics.utilisation.l1_and_shared * statistics.active_cycles * gpu.sm.count;
  const double l2_gb_per_s =
      std::min({gpu.l2.slices * gpu.l2.slice_bytes_per_cycle * gpu.clocks.l2_mhz / 1000,
                gpu.sm.gpcs * gpu.crossbar.gpc_read_bytes_per_cycle * gpu.clocks.l2_mhz / 1000,
                gpu.crossbar.sm_read_bytes_per_cycle * sm_gigacycles});
  const double operations = tensor + halves + others;
  return {operations,
          share(operations, statistics.time_us * 1e6),
          {{"DRAM", 1.0 * counters.dram_read_bytes + counters.dram_write_bytes,
            peak_dram_gb_per_s(gpu)},
           {"L2", 1.0 * counters.l2_sectors * gpu.cache.sector_bytes, l2_gb_per_s},
           {"L1 and shared", bank_cycles * bytes_per_cycle, bytes_per_cycle * sm_gigacycles}},
          {{"tensor cores", tensor, peak_tensor_tflops(report)},
           {"half2", halves, peak_half_tflops(gpu)},
           {"f32", others, f32_tflops}}};
}

}  // namespace hgemmsim::analysis
