#include "sim/cuda/blas/plan_cost.hpp"

#include <algorithm>
#include <cmath>

namespace hgemmsim::blas {
namespace {

// The constants of the wgmma kernel were fitted to its times on an H100, so that the first plan is
// nearly the quickest. They are part of the library, as any library's tuning is: a GPU with other
// rates gets the same plans.
constexpr double kMinStepCycles = 200;
constexpr double kCyclesPerLine = 0.7, kCyclesPerMulticastLine = 1.3;
constexpr double kCyclesPerLineOutside = 6;  // The TMA is slow to fill a line with zeros.
constexpr double kL2BytesPerCycle = 3070, kDramBytesPerCycle = 1530;
constexpr double kSharingExponent = 0.23;      // Simultaneous reads of a line are partly merged.
constexpr double kSmallOperandsBytes = 8e6;    // Below this, L2 is about twice as fast.
constexpr double kCachedOperandsBytes = 42e6;  // Above this, the operands come from DRAM.
constexpr double kMulticastCycles = 300, kCyclesPerResult = 0.045;
constexpr double kSplitCycles = 1300, kCyclesPerSplit = 370, kCyclesPerSplitResult = 0.38;
constexpr double kRelaunchCycles = 330;

/// A maximum that also feels the limits that come close to it.
double soft_maximum(std::initializer_list<double> limits) {
  double sum = 0;
  for (const double limit : limits) sum += limit * limit * limit * limit;
  return std::sqrt(std::sqrt(sum));
}

/// One step along K, while `clusters` are at work, in a launch that lasts `steps`.
double step_cycles(const Plan& plan, const Problem& problem, double clusters, double steps) {
  constexpr double kBand = 8;
  const double tile_m = plan.variant().tile_m;
  const double tile_n = plan.variant().tile_n;
  const Schedule schedule = schedule_of(problem, plan);
  const double inside = problem.n / (schedule.across * tile_n * plan.cluster_n);
  const double lines_of_a = tile_m / plan.cluster_n;
  const double lines_of_b = tile_n / plan.cluster_m * inside;
  const double tensor = tile_m / 16 * std::max(tile_n / 2, 16 + tile_n / 4);
  const double arriving =
      (tile_m + tile_n) *
      (plan.cluster_m * plan.cluster_n > 1 ? kCyclesPerMulticastLine : kCyclesPerLine);
  const double requesting = (lines_of_a + lines_of_b) * kCyclesPerLine +
                            tile_n / plan.cluster_m * (1 - inside) * kCyclesPerLineOutside;

  const double readers_of_b =
      std::min({1.0 * schedule.down, std::max(kBand, clusters / schedule.across), clusters});
  const double readers_of_a = std::max(1.0, clusters / readers_of_b);
  const double lines = lines_of_a / std::pow(readers_of_a, kSharingExponent) +
                       lines_of_b / std::pow(readers_of_b, kSharingExponent);
  const double bytes = 2.0 * (1.0 * problem.m + problem.n) * problem.k * problem.batches;
  const double l2 = clusters * plan.cluster_blocks() * lines * kWgmmaLineBytes / kL2BytesPerCycle /
                    (bytes < kSmallOperandsBytes ? 2 : 1);
  const double dram = bytes > kCachedOperandsBytes ? bytes / kDramBytesPerCycle / steps : 0;
  return soft_maximum({kMinStepCycles, tensor, arriving, requesting, l2, dram});
}

double wgmma_cycles(const Plan& plan, const Problem& problem, const Machine& machine) {
  const Schedule schedule = schedule_of(problem, plan);
  const double clusters = 1.0 * schedule.down * schedule.across * problem.batches;
  const double waves = std::ceil(clusters / machine.resident_clusters(plan.cluster_blocks()));
  const double steps = waves * schedule.steps_per_split;
  const double results = plan.variant().tile_m * plan.variant().tile_n;
  double cycles = steps * step_cycles(plan, problem, clusters / waves, steps) +
                  waves * results * kCyclesPerResult;
  if (plan.cluster_m * plan.cluster_n > 1) cycles += kMulticastCycles;
  if (plan.splits == 1) return cycles;
  return cycles + (waves - 1) * kRelaunchCycles +
         waves * (kSplitCycles + plan.splits * kCyclesPerSplit + results * kCyclesPerSplitResult);
}

/// An SM's tiles take time for their arithmetic, and for reading their operands.
double tile_cycles(const Variant& variant, const Problem& problem, int sms) {
  constexpr double kProductsPerOperand = 48;
  const double tiles = std::ceil(1.0 * problem.m / variant.tile_m) *
                       std::ceil(1.0 * problem.n / variant.tile_n) * problem.batches;
  const int blocks = blocks_per_tile(variant);
  const double per_operand = kProductsPerOperand * (variant.family == Family::tcgen05 ? 2 : 1);
  return std::ceil(tiles / std::floor(1.0 * sms / blocks)) / blocks *
         (variant.tile_m * variant.tile_n + per_operand * (variant.tile_m + variant.tile_n));
}

}  // namespace

double estimated_cycles(const Plan& plan, const Problem& problem, const Machine& machine) {
  if (plan.variant().family == Family::wgmma) return wgmma_cycles(plan, problem, machine);
  return tile_cycles(plan.variant(), problem, machine.facts.sms);
}

}  // namespace hgemmsim::blas
