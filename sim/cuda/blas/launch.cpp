#include "sim/cuda/blas/launch.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "sim/cuda/blas/status.hpp"

namespace hgemmsim::blas {
namespace {

struct alignas(128) TensorMap {
  std::array<std::uint64_t, 16> words{};
};

/// A map of a batch of matrices of 16-bit elements. Its box is `lines` lines of 128 bytes.
TensorMap encode_map(const Matrix& matrix, std::int32_t rows, std::int32_t columns,
                     std::int32_t batches, int lines) {
  constexpr int kUint16 = 1;
  constexpr int kSwizzle128 = 3;
  constexpr int kPromotion = 3;  // L2 fetches 256 bytes at a time: this step's line, and the next.
  const bool rows_are_lines = matrix.column_stride == 1;
  const auto pitch = static_cast<std::uint64_t>(std::max(matrix.row_stride, matrix.column_stride));
  const bool is_batched = matrix.batch_stride != 0;
  const std::array<std::uint64_t, 3> extents = {
      static_cast<std::uint64_t>(rows_are_lines ? columns : rows),
      static_cast<std::uint64_t>(rows_are_lines ? rows : columns),
      static_cast<std::uint64_t>(is_batched ? batches : 1)};
  const std::array<std::uint64_t, 2> strides = {
      2 * pitch, 2 * (is_batched ? static_cast<std::uint64_t>(matrix.batch_stride) : pitch)};
  const std::array<std::uint32_t, 3> box = {kWgmmaDepth, static_cast<std::uint32_t>(lines), 1};
  const std::array<std::uint32_t, 3> steps = {1, 1, 1};
  TensorMap map;
  check_driver(
      cuTensorMapEncodeTiled(&map, kUint16, 3, matrix.address, extents.data(), strides.data(),
                             box.data(), steps.data(), 0, kSwizzle128, kPromotion, 0),
      "cuTensorMapEncodeTiled");
  return map;
}

/// The map of an operand, of whose tile each block loads `lines` lines.
TensorMap operand_map(const Matrix& matrix, std::int32_t extent, const Problem& problem,
                      int lines) {
  return encode_map(matrix, extent, problem.k, problem.batches,
                    matrix.column_stride == 1 ? lines : std::min(lines, kWgmmaDepth));
}

void launch_kernel(Device& device, const Variant& variant, Dim3 grid, Dim3 cluster, Handle stream,
                   std::initializer_list<const void*> arguments) {
  const cuda::LaunchAttribute shape{cuda::LaunchAttribute::Id::cluster,
                                    {cluster.x, cluster.y, cluster.z}};
  const cuda::LaunchRequest request{
      .grid = grid,
      .block = {static_cast<std::uint32_t>(block_threads(variant))},
      .shared_bytes = static_cast<std::uint64_t>(dynamic_shared_bytes(variant)),
      .stream = stream,
      .attributes = std::bit_cast<cuda::Address>(&shape),
      .attribute_count = cluster.count() > 1 ? 1U : 0U};
  check_driver(cuLaunchKernelEx(&request, device.kernel(variant), arguments.begin(), nullptr),
               "cuLaunchKernelEx");
}

void launch_wgmma(Device& device, const Machine& machine, const Plan& plan, const Problem& problem,
                  Handle stream) {
  const Variant& variant = plan.variant();
  const Schedule schedule = schedule_of(problem, plan);
  const TensorMap a = operand_map(problem.a, problem.m, problem, variant.tile_m / plan.cluster_n);
  const TensorMap b = operand_map(problem.b, problem.n, problem, variant.tile_n / plan.cluster_m);
  const TensorMap d = schedule.stores_by_tma == 0
                          ? TensorMap{}
                          : encode_map(problem.d, problem.m, problem.n, problem.batches,
                                       std::min(variant.tile_n, 64));
  // Blocks loop over tiles, unless K is split: their partial sums then overwrite the ring.
  std::uint32_t clusters = schedule.down * schedule.across * problem.batches;
  if (plan.splits == 1)
    clusters = std::min<std::uint32_t>(clusters, machine.resident_clusters(plan.cluster_blocks()));
  const Dim3 cluster = {static_cast<std::uint32_t>(plan.cluster_m),
                        static_cast<std::uint32_t>(plan.cluster_n),
                        static_cast<std::uint32_t>(plan.splits)};
  launch_kernel(device, variant, {clusters * cluster.x, cluster.y, cluster.z}, cluster, stream,
                {&a, &b, &d, &problem, &schedule});
}

/// The tcgen05 kernels' blocks loop over tiles, whereas the wgmma8 kernel has a block for each.
void launch_with_maps(Device& device, const Machine& machine, const Plan& plan,
                      const Problem& problem, const Float8Problem& float8, Handle stream) {
  const Variant& variant = plan.variant();
  const Schedule schedule = schedule_of(problem, plan);
  const Problem loaded = with_16_bit_inputs(problem);
  const int blocks = blocks_per_tile(variant);
  const TensorMap a = operand_map(loaded.a, loaded.m, loaded, variant.tile_m / blocks);
  const TensorMap b = operand_map(loaded.b, loaded.n, loaded, variant.tile_n / blocks);
  std::uint32_t tiles = schedule.down * schedule.across * problem.batches;
  if (variant.family == Family::tcgen05)
    tiles = std::min<std::uint32_t>(tiles, machine.facts.sms / blocks);
  launch_kernel(device, variant, {tiles * blocks}, {}, stream,
                {&a, &b, &problem, &schedule, &float8});
}

/// The batch lies along the grid's z, which is short, so a large batch takes several launches.
void launch_tiles(Device& device, const Plan& plan, Problem problem, const Float8Problem& float8,
                  Handle stream) {
  constexpr std::int32_t kMaxGridDepth = 65'535;
  const Variant& variant = plan.variant();
  const Schedule schedule = schedule_of(problem, plan);
  const auto advance = [&](Matrix& matrix, Element type) {
    if (matrix.address == nullptr) return;
    const std::int64_t step = variant.batches == Batches::pointers
                                  ? std::int64_t{sizeof(void*)}
                                  : matrix.batch_stride * bytes_of(type);
    matrix.address = static_cast<const char*>(matrix.address) + kMaxGridDepth * step;
  };
  for (std::int32_t left = problem.batches; left > 0; left -= kMaxGridDepth) {
    const auto depth = static_cast<std::uint32_t>(std::min(left, kMaxGridDepth));
    // Only the mma8 kernel reads a second argument.
    launch_kernel(device, variant, {schedule.down * schedule.across, 1, depth}, {}, stream,
                  {&problem, &float8});
    for (Matrix* operand : {&problem.a, &problem.b}) advance(*operand, problem.input);
    for (Matrix* other : {&problem.c, &problem.d, &problem.bias}) advance(*other, problem.output);
  }
}

}  // namespace

Batches batches_of(const Product& product) {
  return product.has_pointer_arrays ? Batches::pointers : Batches::strided;
}

void launch_product(const Product& product, Handle stream, int sm_limit,
                    const std::optional<Plan>& plan) {
  const Problem problem = problem_of(product);
  if (product.is_empty()) return;
  require(product.alpha != nullptr && product.beta != nullptr, "alpha and beta must not be null");
  require(!product.has_bias || product.bias.address != nullptr, "the epilogue's bias is null");
  Device& device = Device::current();
  const Machine machine = machine_of(device, sm_limit);
  // An algorithm is chosen without knowing alpha, and may not suit a product that needs no sums.
  const bool follows_plan = plan && problem.k > 0;
  if (follows_plan && !is_feasible(*plan, problem, batches_of(product), machine))
    throw Failure{Status::not_supported, "the algorithm does not suit these matrices"};
  const Plan chosen =
      follows_plan ? *plan : rank_plans(problem, batches_of(product), machine, 1).front();
  const Family family = chosen.variant().family;
  if (family == Family::wgmma)
    launch_wgmma(device, machine, chosen, problem, stream);
  else if (family == Family::tcgen05 || family == Family::wgmma8)
    launch_with_maps(device, machine, chosen, problem, float8_problem_of(product), stream);
  else
    launch_tiles(device, chosen, problem, float8_problem_of(product), stream);
}

}  // namespace hgemmsim::blas
