// cuBLASLt's matmul, and its search for algorithms.
#include <algorithm>
#include <bit>
#include <string>

#include "sim/cuda/blas/handle.hpp"
#include "sim/cuda/blas/launch.hpp"
#include "sim/cuda/blas/lt_descriptors.hpp"

namespace hgemmsim::blas {
namespace {

/// cublasLtMatmulHeuristicResult_t.
struct LtResult {
  LtAlgorithm algorithm;
  std::size_t workspace_bytes = 0;
  Status state = Status::success;
  float waves = 0;
  std::array<int, 4> reserved{};
};

/// The descriptors of a call. The matrices are A, B, C and D.
struct LtCall {
  const LtOperation* operation;
  std::array<const LtLayout*, 4> layouts;
};
using Addresses = std::array<const void*, 4>;

struct SizedMatrix {
  Matrix matrix;
  std::int64_t rows, columns;
};

SizedMatrix matrix_of(const LtLayout& layout, const void* address, Operation operation) {
  if (layout.order != 0 && layout.order != 1) refuse("the tiled orders of cublasLtOrder_t");
  const auto rows = static_cast<std::int64_t>(layout.rows);
  const auto columns = static_cast<std::int64_t>(layout.columns);
  const Matrix matrix =
      matrix_of({address, layout.type, layout.leading_dimension, layout.batch_stride},
                layout.order == 0 ? Operation::none : Operation::transpose, rows, columns);
  if (!transposes(operation)) return {matrix, rows, columns};
  return {transposed(matrix), columns, rows};
}

void add_epilogue(const LtOperation& operation, Product& product) {
  constexpr std::uint32_t kNone = 1;
  constexpr std::uint32_t kRelu = 2;
  constexpr std::uint32_t kBias = 4;
  constexpr std::uint32_t kGelu = 32;
  if (operation.epilogue == kNone) return;
  const std::uint32_t activation = operation.epilogue & ~kBias;
  if (operation.epilogue == 0 || (activation != 0 && activation != kRelu && activation != kGelu)) {
    refuse("cublasLtEpilogue_t " + std::to_string(operation.epilogue) +
           "; it has a bias, ReLU and GELU");
  }
  if (activation != 0)
    product.activation = activation == kRelu ? Activation::relu : Activation::gelu;
  if ((operation.epilogue & kBias) == 0) return;
  if (operation.bias_type != -1 && operation.bias_type != static_cast<int>(product.type_of_d))
    refuse("a bias of another type than D");
  if (product.has_pointer_arrays) refuse("a bias with arrays of pointers");
  product.has_bias = true;
  product.bias = {operation.bias, 1, 0, operation.bias_batch_stride};
}

Scales scales_of(const float* address, std::int32_t mode) {
  constexpr std::int32_t kScalar = 0;
  constexpr std::int32_t kOuterVector = 3;
  if (mode != kScalar && mode != kOuterVector) refuse("scales for blocks of a matrix");
  return {address, mode == kOuterVector ? 1 : 0};
}

Product product_of(const LtCall& call, const Addresses& addresses) {
  const auto& [of_a, of_b, of_c, of_d] = call.layouts;
  require(call.operation != nullptr && std::ranges::count(call.layouts, nullptr) == 0,
          "a descriptor is null");
  const LtOperation& operation = *call.operation;
  const SizedMatrix a = matrix_of(*of_a, addresses[0], operation.on_a);
  const SizedMatrix b = matrix_of(*of_b, addresses[1], operation.on_b);
  const SizedMatrix c = matrix_of(*of_c, addresses[2], operation.on_c);
  const SizedMatrix d = matrix_of(*of_d, addresses[3], Operation::none);
  require(a.rows == d.rows && a.columns == b.rows && b.columns == d.columns && c.rows == d.rows &&
              c.columns == d.columns,
          "the matrices' sizes do not agree");
  for (const LtLayout* layout : call.layouts) {
    require(
        layout->batches == of_d->batches && layout->has_pointer_arrays == of_d->has_pointer_arrays,
        "the matrices' batches do not agree");
  }
  if (of_c->type != of_d->type) refuse("C and D of different types");
  if (operation.pointer_mode != 0 && operation.pointer_mode != 1)
    refuse("vectors of alpha or beta");
  if (operation.fill_mode != LtOperation().fill_mode) refuse("a triangular result");
  require(operation.scale_type == scale_type_of(operation.compute),
          "the scale type does not suit the compute type");
  Product product{.m = d.rows,
                  .n = d.columns,
                  .k = a.columns,
                  .batches = of_d->batches,
                  .a = a.matrix,
                  .b = b.matrix,
                  .c = c.matrix,
                  .d = d.matrix,
                  .type_of_a = of_a->type,
                  .type_of_b = of_b->type,
                  .type_of_d = of_d->type,
                  .compute = operation.compute,
                  .scalars_are_on_device = operation.pointer_mode == 1,
                  .has_pointer_arrays = of_d->has_pointer_arrays != 0,
                  .scales_of_a = scales_of(operation.a_scales, operation.a_scale_mode),
                  .scales_of_b = scales_of(operation.b_scales, operation.b_scale_mode),
                  .sums_quickly = operation.fast_accumulation != 0};
  add_epilogue(operation, product);
  return product;
}

/// A call before its addresses are known. Each has only the alignment that the program promises.
struct AlgorithmQuery {
  AlgorithmQuery(const LtCall& call, const LtPreference& preference)
      : product(product_of(call, least_aligned(preference))),
        problem(problem_of(product)),
        machine(machine_of(Device::current(), call.operation->sm_count_target)) {}

  static Addresses least_aligned(const LtPreference& preference) {
    Addresses addresses{};
    std::ranges::transform(preference.alignments, addresses.begin(), [](std::uintptr_t alignment) {
      return std::bit_cast<const void*>(alignment);
    });
    return addresses;
  }

  LtResult result_of(const Plan& plan) const {
    const Schedule schedule = schedule_of(problem, plan);
    const double blocks =
        1.0 * schedule.down * schedule.across * problem.batches * plan.cluster_blocks();
    return {.algorithm = {plan}, .waves = static_cast<float>(blocks / machine.facts.sms)};
  }

  Product product;
  Problem problem;
  Machine machine;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Status cublasLtMatmul(Settings* handle, const LtOperation* operation, const void* alpha,
                      const void* a, const LtLayout* of_a, const void* b, const LtLayout* of_b,
                      const void* beta, const void* c, const LtLayout* of_c, void* d,
                      const LtLayout* of_d, const LtAlgorithm* algorithm, void* /*workspace*/,
                      std::size_t /*workspace_bytes*/, Handle stream) {
  return run_call(__func__, [&] {
    settings_of(handle);
    // A program that passes no C need not describe it.
    Product product =
        product_of({operation, {of_a, of_b, of_c != nullptr ? of_c : of_d, of_d}}, {a, b, c, d});
    product.alpha = alpha;
    product.beta = beta;
    launch_product(product, stream, operation->sm_count_target,
                   algorithm != nullptr ? std::optional(algorithm->plan) : std::nullopt);
  });
}

Status cublasLtMatmulAlgoGetHeuristic(Settings* handle, const LtOperation* operation,
                                      const LtLayout* of_a, const LtLayout* of_b,
                                      const LtLayout* of_c, const LtLayout* of_d,
                                      const LtPreference* preference, int wanted, LtResult* results,
                                      int* count) {
  return run_call(__func__, [&] {
    settings_of(handle);
    require(preference != nullptr && results != nullptr && wanted > 0,
            "the call needs a preference, and room for a result");
    set_result(count, 0);
    AlgorithmQuery query({operation, {of_a, of_b, of_c, of_d}}, *preference);
    // An empty product launches nothing, but a program still expects an algorithm for it.
    const std::vector<Plan> plans =
        query.product.is_empty()
            ? std::vector<Plan>(1)
            : rank_plans(query.problem, batches_of(query.product), query.machine, wanted);
    *count = static_cast<int>(plans.size());
    for (int i = 0; i < *count; ++i) results[i] = query.result_of(plans[i]);
  });
}

Status cublasLtMatmulAlgoCheck(Settings* handle, const LtOperation* operation, const LtLayout* of_a,
                               const LtLayout* of_b, const LtLayout* of_c, const LtLayout* of_d,
                               const LtAlgorithm* algorithm, LtResult* result) {
  return run_call(__func__, [&] {
    settings_of(handle);
    require(algorithm != nullptr, "the algorithm is null");
    const AlgorithmQuery query({operation, {of_a, of_b, of_c, of_d}}, {});
    if (!is_feasible(algorithm->plan, query.problem, batches_of(query.product), query.machine))
      throw Failure{Status::not_supported, "the algorithm does not suit these matrices"};
    set_result(result, query.result_of(algorithm->plan));
  });
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace hgemmsim::blas
