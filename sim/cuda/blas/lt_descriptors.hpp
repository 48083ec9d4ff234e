#pragma once

#include <array>
#include <cstdint>

#include "sim/cuda/blas/plan.hpp"
#include "sim/cuda/blas/product.hpp"

// cuBLASLt's descriptors. A program may allocate them itself, so each fits in the size that
// NVIDIA's header gives it.
namespace hgemmsim::blas {

struct LtLayout {
  DataType type{};
  std::int32_t order = 0;  ///< 0: column-major. 1: row-major.
  std::uint64_t rows = 0, columns = 0;
  std::int64_t leading_dimension = 0, batch_stride = 0, plane_offset = 0;
  std::int32_t batches = 1, has_pointer_arrays = 0;
};
static_assert(sizeof(LtLayout) <= 64);

struct LtOperation {
  ComputeType compute = ComputeType::f32;
  DataType scale_type{};
  std::int32_t pointer_mode = 0;
  Operation on_a{}, on_b{}, on_c{};
  std::int32_t fill_mode = 2;  ///< The whole matrix.
  std::uint32_t epilogue = 1;  ///< None.
  const void* bias = nullptr;
  std::int64_t bias_batch_stride = 0;
  std::int32_t bias_type = -1;  ///< That of D.
  std::int32_t sm_count_target = 0;
  std::int8_t fast_accumulation = 0;  ///< It and the scales concern only 8-bit floats.
  const float *a_scales = nullptr, *b_scales = nullptr;
  const float* d_scale = nullptr;  ///< It applies only to a result of 8-bit floats.
  std::int32_t a_scale_mode = 0, b_scale_mode = 0;
};
static_assert(sizeof(LtOperation) <= 256);

/// Every kernel meets any limit on workspace and reductions, so only the alignments matter.
struct LtPreference {
  std::uint32_t search_mode = 0, reduction_schemes = 7;
  std::uint64_t max_workspace_bytes = 0, implementations = UINT64_MAX;
  std::array<std::uint32_t, 4> alignments = {256, 256, 256, 256};  ///< Of A, B, C and D.
  float max_waves = 0;
};
static_assert(sizeof(LtPreference) <= 64);

struct LtAlgorithm {
  Plan plan;
  std::array<std::uint64_t, 6> unused{};
};
static_assert(sizeof(LtAlgorithm) == 64);

}  // namespace hgemmsim::blas
