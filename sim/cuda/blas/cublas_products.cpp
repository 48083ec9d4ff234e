// cuBLAS's GEMM and GEMV functions.
#include "sim/cuda/blas/handle.hpp"
#include "sim/cuda/blas/launch.hpp"

namespace hgemmsim::blas {
namespace {

using Long = std::int64_t;

struct BatchArgument {
  Long count = 1;
  bool has_pointer_arrays = false;
};

/// Applies the handle's math mode. It also accepts a cudaDataType, as cuBLAS did before version 11.
ComputeType effective_compute_type(ComputeType compute, int math_mode) {
  constexpr int kModeBits = 7;
  constexpr int kTf32Mode = 3;
  const auto as_data = static_cast<DataType>(compute);
  if (as_data == DataType::f16) return ComputeType::f16;
  if (as_data == DataType::f64) return ComputeType::f64;
  if (as_data != DataType::f32 && compute != ComputeType::f32) return compute;
  return (math_mode & kModeBits) == kTf32Mode ? ComputeType::f32_fast_tf32 : ComputeType::f32;
}

void launch_with(const Settings& settings, Product product, BatchArgument batch) {
  product.batches = batch.count;
  product.has_pointer_arrays = batch.has_pointer_arrays;
  product.scalars_are_on_device = settings.pointer_mode != 0;
  product.c = product.d;
  launch_product(product, settings.stream, settings.sm_count_target);
}

Status gemm(const char* function, Settings* handle, Operation on_a, Operation on_b, Long m, Long n,
            Long k, const void* alpha, const MatrixArgument& a, const MatrixArgument& b,
            const void* beta, const MatrixArgument& c, ComputeType compute, BatchArgument batch) {
  return run_call(function, [&] {
    const Settings& settings = settings_of(handle);
    launch_with(settings,
                {.m = m,
                 .n = n,
                 .k = k,
                 .a = matrix_of(a, on_a, m, k),
                 .b = matrix_of(b, on_b, k, n),
                 .d = matrix_of(c, Operation::none, m, n),
                 .type_of_a = a.type,
                 .type_of_b = b.type,
                 .type_of_d = c.type,
                 .compute = effective_compute_type(compute, settings.math_mode),
                 .alpha = alpha,
                 .beta = beta},
                batch);
  });
}

/// A vector as one column. Its leading dimension holds its increment. With a negative increment,
/// the first element lies at the highest address.
Matrix column_of(const MatrixArgument& vector, Long length, BatchArgument batch) {
  const Long step = vector.leading_dimension;
  if (step >= 0 || length <= 1) return {vector.address, step, 0, vector.batch_stride};
  if (batch.has_pointer_arrays) refuse("a negative increment with arrays of pointers");
  const Long bytes = vector.type == DataType::f64 ? 8 : vector.type == DataType::f32 ? 4 : 2;
  return {static_cast<const char*>(vector.address) - (length - 1) * step * bytes, step, 0,
          vector.batch_stride};
}

Status gemv(const char* function, Settings* handle, Operation on_a, Long rows, Long columns,
            const void* alpha, const MatrixArgument& a, const MatrixArgument& x, const void* beta,
            const MatrixArgument& y, BatchArgument batch) {
  return run_call(function, [&] {
    const Settings& settings = settings_of(handle);
    require(y.leading_dimension != 0, "the increment of y must not be 0");
    const Long m = on_a == Operation::none ? rows : columns;
    const Long k = on_a == Operation::none ? columns : rows;
    launch_with(settings,
                {.m = m,
                 .n = k == 0 ? 0 : 1,  // Unlike GEMM, GEMV leaves y alone if A is empty.
                 .k = k,
                 .a = matrix_of(a, on_a, m, k),
                 .b = column_of(x, k, batch),
                 .d = column_of(y, m, batch),
                 .type_of_a = a.type,
                 .type_of_b = x.type,
                 .type_of_d = y.type,
                 .compute = a.type == DataType::f64 ? ComputeType::f64 : ComputeType::f32,
                 .alpha = alpha,
                 .beta = beta},
                batch);
  });
}

}  // namespace

// Every function comes with 32-bit sizes, and with 64-bit ones under a name that ends in _64.
#define HGEMMSIM_GEMM_HEAD(Int) \
  Settings *handle, Operation on_a, Operation on_b, Int m, Int n, Int k, const void *alpha
#define HGEMMSIM_GEMM_CALL(...) \
  return gemm(__func__, handle, on_a, on_b, m, n, k, alpha, __VA_ARGS__)

#define HGEMMSIM_GEMMS(plain, stem, type, suffix, Int)                                          \
  Status plain##suffix(HGEMMSIM_GEMM_HEAD(Int), const void* a, Int lda, const void* b, Int ldb, \
                       const void* beta, void* c, Int ldc) {                                    \
    HGEMMSIM_GEMM_CALL({a, DataType::type, lda}, {b, DataType::type, ldb}, beta,                \
                       {c, DataType::type, ldc}, ComputeType::type, {});                        \
  }                                                                                             \
  Status stem##Batched##suffix(HGEMMSIM_GEMM_HEAD(Int), const void* a, Int lda, const void* b,  \
                               Int ldb, const void* beta, void* c, Int ldc, Int count) {        \
    HGEMMSIM_GEMM_CALL({a, DataType::type, lda}, {b, DataType::type, ldb}, beta,                \
                       {c, DataType::type, ldc}, ComputeType::type, {count, true});             \
  }                                                                                             \
  Status stem##StridedBatched##suffix(                                                          \
      HGEMMSIM_GEMM_HEAD(Int), const void* a, Int lda, Long a_stride, const void* b, Int ldb,   \
      Long b_stride, const void* beta, void* c, Int ldc, Long c_stride, Int count) {            \
    HGEMMSIM_GEMM_CALL({a, DataType::type, lda, a_stride}, {b, DataType::type, ldb, b_stride},  \
                       beta, {c, DataType::type, ldc, c_stride}, ComputeType::type, {count});   \
  }

// The last argument of an Ex function, its algorithm, is only a hint.
#define HGEMMSIM_MIXED_GEMMS(suffix, Int)                                                          \
  Status cublasSgemmEx##suffix(HGEMMSIM_GEMM_HEAD(Int), const void* a, DataType a_type, Int lda,   \
                               const void* b, DataType b_type, Int ldb, const void* beta, void* c, \
                               DataType c_type, Int ldc) {                                         \
    HGEMMSIM_GEMM_CALL({a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc},                 \
                       ComputeType::f32, {});                                                      \
  }                                                                                                \
  Status cublasGemmEx##suffix(HGEMMSIM_GEMM_HEAD(Int), const void* a, DataType a_type, Int lda,    \
                              const void* b, DataType b_type, Int ldb, const void* beta, void* c,  \
                              DataType c_type, Int ldc, ComputeType compute, int /*algorithm*/) {  \
    HGEMMSIM_GEMM_CALL({a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc}, compute, {});   \
  }                                                                                                \
  Status cublasGemmBatchedEx##suffix(HGEMMSIM_GEMM_HEAD(Int), const void* a, DataType a_type,      \
                                     Int lda, const void* b, DataType b_type, Int ldb,             \
                                     const void* beta, void* c, DataType c_type, Int ldc,          \
                                     Int count, ComputeType compute, int /*algorithm*/) {          \
    HGEMMSIM_GEMM_CALL({a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc}, compute,        \
                       {count, true});                                                             \
  }                                                                                                \
  Status cublasGemmStridedBatchedEx##suffix(                                                       \
      HGEMMSIM_GEMM_HEAD(Int), const void* a, DataType a_type, Int lda, Long a_stride,             \
      const void* b, DataType b_type, Int ldb, Long b_stride, const void* beta, void* c,           \
      DataType c_type, Int ldc, Long c_stride, Int count, ComputeType compute,                     \
      int /*algorithm*/) {                                                                         \
    HGEMMSIM_GEMM_CALL({a, a_type, lda, a_stride}, {b, b_type, ldb, b_stride}, beta,               \
                       {c, c_type, ldc, c_stride}, compute, {count});                              \
  }

#define HGEMMSIM_GEMV_HEAD(Int) \
  Settings *handle, Operation on_a, Int rows, Int columns, const void *alpha, const void *a, Int lda
#define HGEMMSIM_GEMV_CALL(...) \
  return gemv(__func__, handle, on_a, rows, columns, alpha, __VA_ARGS__)

#define HGEMMSIM_PLAIN_GEMV(name, type, Int)                                                 \
  Status name(HGEMMSIM_GEMV_HEAD(Int), const void* x, Int x_step, const void* beta, void* y, \
              Int y_step) {                                                                  \
    HGEMMSIM_GEMV_CALL({a, DataType::type, lda}, {x, DataType::type, x_step}, beta,          \
                       {y, DataType::type, y_step}, {});                                     \
  }

#define HGEMMSIM_BATCHED_GEMVS(stem, in, out, suffix, Int)                                    \
  Status stem##Batched##suffix(HGEMMSIM_GEMV_HEAD(Int), const void* x, Int x_step,            \
                               const void* beta, void* y, Int y_step, Int count) {            \
    HGEMMSIM_GEMV_CALL({a, DataType::in, lda}, {x, DataType::in, x_step}, beta,               \
                       {y, DataType::out, y_step}, {count, true});                            \
  }                                                                                           \
  Status stem##StridedBatched##suffix(HGEMMSIM_GEMV_HEAD(Int), Long a_stride, const void* x,  \
                                      Int x_step, Long x_stride, const void* beta, void* y,   \
                                      Int y_step, Long y_stride, Int count) {                 \
    HGEMMSIM_GEMV_CALL({a, DataType::in, lda, a_stride}, {x, DataType::in, x_step, x_stride}, \
                       beta, {y, DataType::out, y_step, y_stride}, {count});                  \
  }

#define HGEMMSIM_PRODUCTS(suffix, Int)                           \
  HGEMMSIM_GEMMS(cublasHgemm, cublasHgemm, f16, suffix, Int)     \
  HGEMMSIM_GEMMS(cublasSgemm_v2, cublasSgemm, f32, suffix, Int)  \
  HGEMMSIM_GEMMS(cublasDgemm_v2, cublasDgemm, f64, suffix, Int)  \
  HGEMMSIM_MIXED_GEMMS(suffix, Int)                              \
  HGEMMSIM_PLAIN_GEMV(cublasSgemv_v2##suffix, f32, Int)          \
  HGEMMSIM_PLAIN_GEMV(cublasDgemv_v2##suffix, f64, Int)          \
  HGEMMSIM_BATCHED_GEMVS(cublasSgemv, f32, f32, suffix, Int)     \
  HGEMMSIM_BATCHED_GEMVS(cublasDgemv, f64, f64, suffix, Int)     \
  HGEMMSIM_BATCHED_GEMVS(cublasHSHgemv, f16, f16, suffix, Int)   \
  HGEMMSIM_BATCHED_GEMVS(cublasHSSgemv, f16, f32, suffix, Int)   \
  HGEMMSIM_BATCHED_GEMVS(cublasTSTgemv, bf16, bf16, suffix, Int) \
  HGEMMSIM_BATCHED_GEMVS(cublasTSSgemv, bf16, f32, suffix, Int)

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
HGEMMSIM_PRODUCTS(, int)
HGEMMSIM_PRODUCTS(_64, Long)
}
// NOLINTEND(readability-identifier-naming)

}  // namespace hgemmsim::blas
