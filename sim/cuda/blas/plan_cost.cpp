#include "sim/cuda/blas/plan_cost.hpp"

#include <algorithm>
#include <cmath>

namespace hgemmsim::blas {
namespace {

constexpr double kMinStepCycles = 170;
constexpr double kSmBytesPerCycle = 56;
constexpr double kL2BytesPerCycle = 3200;
constexpr double kMulticastCycles = 300;
constexpr double kSplitCycles = 1800;

double wgmma_cycles(const Plan& plan, const Problem& problem, const Machine& machine) {
  const double tile_m = plan.variant().tile_m;
  const double tile_n = plan.variant().tile_n;
  const Schedule schedule = schedule_of(problem, plan);
  const double clusters = 1.0 * schedule.down * schedule.across * problem.batches;
  const double waves = std::ceil(clusters / machine.resident_clusters(plan.cluster_blocks()));
  const double blocks_at_once = clusters * plan.cluster_blocks() / waves;
  const double tensor = tile_m / 16 * std::max(tile_n / 2, 16 + tile_n / 4);
  const double into_sm = (tile_m + tile_n) * kWgmmaLineBytes / kSmBytesPerCycle;
  const double from_l2 = blocks_at_once * (tile_m / plan.cluster_n + tile_n / plan.cluster_m) *
                         kWgmmaLineBytes / kL2BytesPerCycle;
  const double step = std::max({kMinStepCycles, tensor, into_sm, from_l2}) + 0.05 * from_l2;
  const double epilogue = tile_m * tile_n / 24 + (plan.splits > 1 ? kSplitCycles : 0);
  return waves * (schedule.steps_per_split * step + epilogue) +
         (plan.cluster_m * plan.cluster_n > 1 ? kMulticastCycles : 0);
}

/// An SM's tiles take time for their arithmetic, and for reading their operands.
double tile_cycles(const Variant& variant, const Problem& problem, int sms) {
  constexpr double kProductsPerOperand = 48;
  const double tiles = std::ceil(1.0 * problem.m / variant.tile_m) *
                       std::ceil(1.0 * problem.n / variant.tile_n) * problem.batches;
  return std::ceil(tiles / sms) * (variant.tile_m * variant.tile_n +
                                   kProductsPerOperand * (variant.tile_m + variant.tile_n));
}

}  // namespace

double estimated_cycles(const Plan& plan, const Problem& problem, const Machine& machine) {
  if (plan.variant().family == Family::wgmma) return wgmma_cycles(plan, problem, machine);
  return tile_cycles(plan.variant(), problem, machine.facts.sms);
}

}  // namespace hgemmsim::blas
