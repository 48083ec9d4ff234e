#include "sim/cuda/blas/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/base/numbers.hpp"
#include "sim/cuda/blas/plan_cost.hpp"
#include "sim/cuda/blas/product.hpp"
#include "sim/cuda/blas/status.hpp"

namespace hgemmsim::blas {
namespace {

constexpr int kMaxClusterBlocks = 8;
constexpr int kMaxSharers = 4;
constexpr std::int64_t kMaxTiles = (std::int64_t{1} << 31) - 1;

bool has_unit_stride(const Matrix& matrix) {
  return matrix.row_stride == 1 || matrix.column_stride == 1;
}

bool runs_on(const Variant& variant, const DeviceFacts& facts) {
  if (dynamic_shared_bytes(variant) > facts.block_shared_bytes) return false;
  if (variant.target.ends_with('a'))
    return facts.sm_version == variant.sm_version() && facts.has_tma && facts.has_clusters;
  // The oldest target that the compiler knows is sm_75, and the simulated V100 runs its PTX.
  return variant.sm_version() <= std::max(facts.sm_version, 75);
}

bool suits_wgmma(const Plan& plan, const Problem& problem, const Machine& machine) {
  const Variant& variant = plan.variant();
  const auto can_share = [](int sharers, int lines) {
    return sharers >= 1 && sharers <= kMaxSharers && std::has_single_bit(unsigned(sharers)) &&
           lines / sharers >= 8;
  };
  if (bytes_of(problem.input) != 2 || problem.k == 0 || !suits_tma(problem.a) ||
      !suits_tma(problem.b) || (variant.tile_n < 64 && problem.b.column_stride != 1) ||
      !can_share(plan.cluster_n, variant.tile_m) || !can_share(plan.cluster_m, variant.tile_n) ||
      plan.splits < 1 || plan.splits > kMaxClusterBlocks ||
      plan.cluster_blocks() > kMaxClusterBlocks)
    return false;
  const Schedule schedule = schedule_of(problem, plan);
  const bool every_split_has_work = (plan.splits - 1) * schedule.steps_per_split <
                                    divide_up<std::int64_t>(problem.k, kWgmmaDepth);
  return every_split_has_work &&
         1.0 * schedule.down * schedule.across * problem.batches * plan.cluster_m <= kMaxTiles &&
         machine.resident_clusters(plan.cluster_blocks()) > 0;
}

/// Whether a tcgen05 kernel, or that of Hopper for 8-bit floats, can load the problem's operands.
bool suits_tma_kernel(const Variant& variant, const Problem& problem, const Machine& machine) {
  const Problem loaded = with_16_bit_inputs(problem);
  const double tiles = std::ceil(1.0 * problem.m / variant.tile_m) *
                       std::ceil(1.0 * problem.n / variant.tile_n) * problem.batches;
  return bytes_of(problem.input) == bytes_of(variant.input) && problem.k > 0 &&
         suits_tma(loaded.a) && suits_tma(loaded.b) &&
         (variant.tile_n >= 64 || problem.b.column_stride == 1) && tiles <= kMaxTiles &&
         machine.facts.sms >= blocks_per_tile(variant);
}

/// Whether a cluster would have blocks with nothing to do.
bool overhangs(const Plan& plan, const Problem& problem) {
  return plan.cluster_m > divide_up<std::int64_t>(problem.m, plan.variant().tile_m) ||
         plan.cluster_n > divide_up<std::int64_t>(problem.n, plan.variant().tile_n);
}

/// The families, from the most to the least suitable.
std::vector<Family> families_for(const Problem& problem) {
  using enum Family;
  if (is_float8(problem.input)) return {tcgen05, wgmma8, mma8};
  // Below these widths, nearly all of a tile's arithmetic would be wasted. A wgmma or tcgen05 tile
  // of 16 columns still reads A at the speed of memory.
  const int gemv_columns = bytes_of(problem.input) == 2 ? 1 : 8;
  if (problem.n <= gemv_columns) return {wgmma, tcgen05, gemv, wmma, simt};
  return {wgmma, tcgen05, wmma, simt, gemv};
}

std::vector<Plan> plans_of(int kernel) {
  if (kVariants.at(kernel).family != Family::wgmma) return {{kernel}};
  std::vector<Plan> plans;
  for (int splits = 1; splits <= kMaxClusterBlocks; ++splits) {
    for (int across = 1; across <= kMaxSharers; across *= 2) {
      for (int down = 1; down <= kMaxSharers; down *= 2)
        plans.push_back({kernel, down, across, splits});
    }
  }
  return plans;
}

}  // namespace

Machine machine_of(Device& device, int sm_limit) {
  Machine machine{device.facts()};
  if (sm_limit > 0) machine.facts.sms = std::min(machine.facts.sms, sm_limit);
  machine.resident_clusters = [&device, sms = machine.facts.sms](int blocks) {
    return std::min(device.resident_clusters(blocks), sms / blocks);
  };
  machine.has_room_for = [&device](const Variant& variant) { return device.has_room_for(variant); };
  return machine;
}

Schedule schedule_of(const Problem& problem, const Plan& plan) {
  const Variant& variant = plan.variant();
  return {static_cast<std::uint32_t>(
              divide_up<std::int64_t>(problem.m, variant.tile_m * plan.cluster_m)),
          static_cast<std::uint32_t>(
              divide_up<std::int64_t>(problem.n, variant.tile_n * plan.cluster_n)),
          static_cast<std::int32_t>(
              divide_up<std::int64_t>(with_16_bit_inputs(problem).k, kWgmmaDepth * plan.splits)),
          plan.splits == 1 && can_store_by_tma(problem) ? 1 : 0};
}

bool is_feasible(const Plan& plan, const Problem& problem, Batches batches,
                 const Machine& machine) {
  if (plan.kernel < 0 || plan.kernel >= std::ssize(kVariants)) return false;
  const Variant& variant = plan.variant();
  if (variant.batches != batches || !runs_on(variant, machine.facts)) return false;
  if (variant.family == Family::wgmma) return suits_wgmma(plan, problem, machine);
  if (plan != Plan{plan.kernel} || divide_up<std::int64_t>(problem.m, variant.tile_m) *
                                           divide_up<std::int64_t>(problem.n, variant.tile_n) >
                                       kMaxTiles)
    return false;
  if (variant.family == Family::tcgen05 || variant.family == Family::wgmma8)
    return suits_tma_kernel(variant, problem, machine);
  if (variant.family == Family::mma8) return is_float8(problem.input);
  if (variant.family == Family::wmma)
    return variant.input == problem.input && has_unit_stride(problem.a) &&
           has_unit_stride(problem.b);
  return variant.input == (problem.input == Element::tf32 ? Element::f32 : problem.input);
}

std::vector<Plan> rank_plans(const Problem& problem, Batches batches, const Machine& machine,
                             int wanted) {
  for (const Family family : families_for(problem)) {
    std::vector<std::pair<double, Plan>> costs;
    for (int kernel = 0; kernel < std::ssize(kVariants); ++kernel) {
      if (kVariants.at(kernel).family != family) continue;
      for (const Plan& plan : plans_of(kernel)) {
        if (!overhangs(plan, problem) && is_feasible(plan, problem, batches, machine))
          costs.emplace_back(estimated_cycles(plan, problem, machine), plan);
      }
    }
    std::ranges::stable_sort(costs, {}, [](const auto& entry) {
      return std::pair(-entry.second.variant().sm_version(), entry.first);
    });
    std::vector<Plan> plans;
    for (const auto& [cost, plan] : costs) {
      if (std::ssize(plans) < wanted && machine.has_room_for(plan.variant())) plans.push_back(plan);
    }
    if (!plans.empty()) return plans;
  }
  if (is_float8(problem.input) && machine.facts.sm_version < 89)
    throw Failure{Status::not_supported, "8-bit floats need compute capability 8.9 or later"};
  refuse("this product: it has too many tiles, or an SM has no room for any kernel that suits it");
}

}  // namespace hgemmsim::blas
