#include "sim/report/power_limit.hpp"

#include <algorithm>
#include <cmath>

#include "sim/config/scaling.hpp"
#include "sim/report/energy.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

/// The voltage follows `max_mhz`, even where the work's own clock lies below that.
double board_watts(const PowerDemand& demand, const GpuConfig& gpu, double max_mhz) {
  const double energy_scale = std::pow(max_mhz / gpu.clocks.sm_mhz, gpu.power.voltage_exponent);
  return scaled_energy(gpu).idle_watts + demand.watts * energy_scale * demand.speed(max_mhz);
}

bool is_within_limits(const PowerDemand& demand, const GpuConfig& gpu, double max_mhz) {
  return board_watts(demand, gpu, max_mhz) <= gpu.power.limit_watts &&
         demand.tensor_share * demand.speed(max_mhz) <= gpu.power.tensor_limit;
}

}  // namespace

double PowerDemand::speed(double max_mhz) const {
  return max_mhz >= mhz ? 1 : 1 / (dram_share + (1 - dram_share) * mhz / max_mhz);
}

PowerDemand power_demand(const Report& report) {
  const Statistics& statistics = report.statistics;
  const std::optional<Energy> energy = estimate_energy(report);
  if (!energy) return {};
  const double active_us = share(statistics.active_cycles, statistics.sm_clock_mhz);
  const double duty = share(active_us, statistics.back_to_back_us);
  const Utilisation& busy = statistics.utilisation;
  return {.mhz = statistics.sm_clock_mhz,
          .watts = energy->average_watts - energy->idle_watts,
          .tensor_share = duty * busy.pipes[static_cast<int>(Pipe::tensor)] *
                          statistics.sm_clock_mhz / report.gpu.clocks.sm_mhz,
          .dram_share = duty * busy.dram};
}

double max_sustained_mhz(const PowerDemand& demand, const GpuConfig& gpu) {
  const auto is_allowed = [&](double mhz) { return is_within_limits(demand, gpu, mhz); };
  double too_high = gpu.clocks.sm_mhz;
  if (gpu.power.limit_watts == 0 || gpu.clocks.pinned || is_allowed(too_high)) return too_high;
  // A limit that the idle power alone exceeds leaves the clock at its lowest.
  constexpr double kLowestShare = 0.1;
  constexpr int kBisections = 30;
  double allowed = kLowestShare * too_high;
  for (int i = 0; i < kBisections; ++i) {
    const double middle = (allowed + too_high) / 2;
    (is_allowed(middle) ? allowed : too_high) = middle;
  }
  return allowed;
}

std::optional<Sustained> estimate_sustained(const Report& report) {
  const PowerDemand demand = power_demand(report);
  if (report.gpu.power.limit_watts == 0 || demand.mhz == 0) return std::nullopt;
  const double max_mhz = max_sustained_mhz(demand, report.gpu);
  return Sustained{.time_us = report.statistics.back_to_back_us / demand.speed(max_mhz),
                   .sm_clock_mhz = std::min(demand.mhz, std::round(max_mhz)),
                   .watts = board_watts(demand, report.gpu, max_mhz),
                   .is_within_limits = is_within_limits(demand, report.gpu, max_mhz)};
}

}  // namespace hgemmsim
