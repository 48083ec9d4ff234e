// Products through cuBLASLt, which is to be hgemmsim's. Its matrices are column-major, so it
// computes the transpose of C.
#include <string_view>

#include "../../blas/lt_call.cuh"
#include "problem.cuh"

// `layout` is as "NT", and `wanted` as name_of gives it. An empty name takes the first algorithm.
inline int matmul(const Problem& p, cudaDataType type, cublasComputeType_t compute,
                  std::string_view layout, std::string_view wanted) {
  static cublasLtHandle_t handle;
  if (handle == nullptr) cublasLtCreate(&handle);
  const bool transposed_a = layout[0] == 'T', transposed_b = layout[1] == 'T';
  LtCall call(compute, CUDA_R_32F, transposed_b, transposed_a);
  const auto add = [&](bool is_transposed, int rows, int columns) {
    if (is_transposed) std::swap(rows, columns);
    call.add_matrix(type, rows, columns, rows);
  };
  add(transposed_b, p.n, p.k);
  add(transposed_a, p.k, p.m);
  add(false, p.n, p.m);
  add(false, p.n, p.m);
  const float one = 1, zero = 0;
  for (const cublasLtMatmulAlgo_t& algorithm : call.algorithms(handle, 500, 0)) {
    if (!wanted.empty() && name_of(algorithm) != wanted) continue;
    return cublasLtMatmul(handle, call.operation, &one, p.b, call.layouts[0], p.a, call.layouts[1],
                          &zero, p.c, call.layouts[2], p.c, call.layouts[3], &algorithm, nullptr, 0,
                          nullptr);
  }
  return CUBLAS_STATUS_NOT_SUPPORTED;
}
