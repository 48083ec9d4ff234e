#include "sim/config/gpu_config.hpp"

#include <algorithm>
#include <cmath>

#include "sim/base/error.hpp"
#include "sim/base/lanes.hpp"

namespace hgemmsim {
namespace {

double tflops(const GpuConfig& gpu, double multiply_adds_per_sub_core) {
  return 2 * multiply_adds_per_sub_core * gpu.sm.sub_cores * gpu.sm.count * gpu.clocks.sm_mhz / 1e6;
}

}  // namespace

bool IsaConfig::has(Feature feature) const {
  return std::find(features.begin(), features.end(), feature) != features.end();
}

std::string IsaConfig::why_no_sass() const {
  return warp_size == kWarpSize
             ? "its target is " + target
             : "SASS is for warps of 32 lanes, and sm.warp_size is " + std::to_string(warp_size);
}

const Target& IsaConfig::target_traits() const {
  const Target* found = find_target(version());
  if (found == nullptr) throw InputError("isa.target is '" + target + "', which is unknown");
  return *found;
}

std::string Trust::text() const {
  constexpr std::array kPhrases = {"measured by this project", "compared with published runs",
                                   "described from a datasheet only", "not checked"};
  return kPhrases[static_cast<int>(level)] + (evidence.empty() ? "" : ": " + evidence);
}

double launch_overhead_us(const GpuConfig& gpu) { return gpu.launch.overhead / gpu.launch.mhz; }

Cycle launch_overhead_cycles(const GpuConfig& gpu) {
  return std::llround(launch_overhead_us(gpu) * gpu.clocks.sm_mhz);
}

double peak_tensor_tflops(const GpuConfig& gpu) {
  const TensorConfig& tensor = gpu.datapath.tensor;
  return tflops(gpu, tensor.units * tensor.m * tensor.n * tensor.k);
}

double peak_half_tflops(const GpuConfig& gpu) {
  const PipeConfig& plain = gpu.datapath.pipe(Pipe::fp16);
  const PipeConfig& second = gpu.datapath.pipe(Pipe::fp16_mma);
  const double rate =
      1.0 / plain.interval + (second.port == plain.port ? 0 : 1.0 / second.interval);
  return tflops(gpu, 2 * std::min(kWarpSize * rate, 1.0 * gpu.isa.warp_size * gpu.sm.issue_width));
}

double peak_dram_gb_per_s(const GpuConfig& gpu) {
  return 2 * gpu.clocks.dram_mhz * gpu.dram.bus_bits / 8 / 1e3;
}

}  // namespace hgemmsim
