#include "sim/timing/gpc_clocks.hpp"

#include <algorithm>
#include <cmath>

namespace hgemmsim::timing {

GpcClocks::GpcClocks(const GpuConfig& gpu, Cycle start)
    : config_(gpu.clocks),
      start_(start),
      now_(start),
      mhz_(gpu.clocks.sm_mhz),
      gpcs_(gpu.sm.gpcs, {.mhz = mhz_}) {
  const TensorConfig& tensor = gpu.datapath.tensor;
  peak_multiply_adds_ = 1.0 * gpu.sm.count * gpu.sm.sub_cores * std::max(tensor.units, 1) *
                        tensor.m * tensor.n * tensor.k;
  config_.tensor_drop *= gpu.power.data_activity;
  config_.load_drop *= gpu.power.data_activity;
  if (config_.pinned) config_.tensor_drop = config_.switch_drop = config_.load_drop = 0;
}

void GpcClocks::advance(Cycle start, Cycle end, std::span<const Work> by_gpc) {
  idle_until(start);
  double multiply_adds = 0;
  for (std::size_t i = 0; i < gpcs_.size(); ++i) {
    Gpc& gpc = gpcs_[i];
    gpc.occupied_sms = by_gpc[i].occupied_sms;
    multiply_adds += static_cast<double>(by_gpc[i].tensor_multiply_adds);
    if (!by_gpc[i].tensor_busy) continue;
    if (!gpc.stepped_down) gpc.dip_ends = start + config_.switch_time;
    gpc.stepped_down = true;
    gpc.last_tensor_work = end;
  }
  pass(end, multiply_adds / peak_multiply_adds_ / static_cast<double>(end - start));
}

void GpcClocks::finish(Cycle end) {
  idle_until(end);
  const double overrun = static_cast<double>(now_ - end) / mhz_;
  microseconds_ -= overrun;
  for (Gpc& gpc : gpcs_) gpc.ahead -= overrun * (gpc.mhz - mhz_);
  now_ = end;
}

void GpcClocks::idle_until(Cycle end) {
  if (end > now_) pass(end, 0);
}

void GpcClocks::pass(Cycle end, double load) {
  const auto cycles = static_cast<double>(end - now_);
  load_ = std::min(1.0, load_ + (load - load_) * cycles / (cycles + config_.load_time));
  double sum = 0;
  int sms = 0;
  for (Gpc& gpc : gpcs_) {
    gpc.mhz = clock_until(end, gpc);
    sum += (gpc.mhz - config_.sm_mhz) * gpc.occupied_sms;
    sms += gpc.occupied_sms;
  }
  mhz_ = config_.sm_mhz + sum / std::max(sms, 1);
  microseconds_ += cycles / mhz_;
  for (Gpc& gpc : gpcs_) gpc.ahead += cycles * (gpc.mhz / mhz_ - 1);
  now_ = end;
}

double GpcClocks::clock_until(Cycle end, Gpc& gpc) const {
  const auto share_before = [&](Cycle time) {
    return static_cast<double>(std::clamp(time, now_, end) - now_) /
           static_cast<double>(end - now_);
  };
  double dipping = share_before(gpc.dip_ends);
  double stepped = 0;
  if (gpc.stepped_down) {
    const Cycle steps_up = gpc.last_tensor_work + config_.tensor_hold;
    dipping = std::min(dipping, share_before(steps_up));
    stepped = share_before(steps_up) - dipping;
    if (steps_up < end) {
      gpc.stepped_down = false;
      gpc.dip_ends = steps_up + config_.switch_time;
      dipping += share_before(gpc.dip_ends) - share_before(steps_up);
    }
  }
  const double dip = std::max(config_.switch_drop, config_.tensor_drop);
  double droop = config_.load_drop;
  for (int power = 0; power < config_.load_exponent; ++power) droop *= load_;
  return config_.sm_mhz * (1 - dipping * dip - stepped * config_.tensor_drop) * (1 - droop);
}

double GpcClocks::lowest_mhz() const {
  return config_.sm_mhz * (1 - std::max(config_.switch_drop, config_.tensor_drop)) *
         (1 - config_.load_drop);
}

Cycle GpcClocks::most_cycles() const {
  const double ahead = std::ranges::max(gpcs_, {}, &Gpc::ahead).ahead;
  return now_ - start_ + std::max<Cycle>(0, std::llround(ahead));
}

}  // namespace hgemmsim::timing
