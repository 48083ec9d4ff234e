// Products of 8-bit floats through cublasLtMatmul, each checked against the product in f64. A line
// also has the hash of its result, so that a GPU and the simulator can be compared.
#include <cublasLt.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdint>

#include "../programs/program.cuh"

void require(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  std::printf("a descriptor was refused with status %d\n", status);
  std::exit(1);
}

struct Case {
  const char* name;
  int m, n, k;
  cudaDataType a = CUDA_R_8F_E4M3, b = CUDA_R_8F_E4M3;
  bool scales_rows = false;
  int8_t fast = 0;
  float beta = 0;
};

struct Operand {
  std::vector<uint8_t> bytes;
  std::vector<float> values, scales;

  Operand(int rows, int k, cudaDataType type, bool scales_rows, uint32_t seed) {
    const auto format = type == CUDA_R_8F_E4M3 ? __NV_E4M3 : __NV_E5M2;
    for (int i = 0; i < rows * k; ++i) {
      seed = seed * 1664525 + 1013904223;
      bytes.push_back(__nv_cvt_float_to_fp8((seed >> 8) / 4194304.0F - 2, __NV_SATFINITE, format));
      values.push_back(__half2float(__nv_cvt_fp8_to_halfraw(bytes.back(), format)));
    }
    for (int row = 0; row < rows; ++row) scales.push_back(0.75F + (scales_rows ? row % 5 : 0));
  }
};

template <class T>
T* on_device(const std::vector<T>& values) {
  T* copy = device_array<T>(values.size());
  MUST(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

template <class T>
void set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute, T value) {
  require(cublasLtMatmulDescSetAttribute(operation, attribute, &value, sizeof value));
}

cublasLtMatrixLayout_t layout(cudaDataType type, int rows, int columns) {
  cublasLtMatrixLayout_t made;
  require(cublasLtMatrixLayoutCreate(&made, type, rows, columns, rows));
  return made;
}

cublasStatus_t multiply(cublasLtHandle_t library, const Case& one, const Operand& a,
                        const Operand& b, std::vector<float>& d) {
  cublasLtMatmulDesc_t operation;
  require(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  set(operation, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  set(operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM, one.fast);
  set(operation, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, on_device(a.scales));
  set(operation, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, on_device(b.scales));
  for (const auto mode : {CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_DESC_B_SCALE_MODE}) {
    if (one.scales_rows) set(operation, mode, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
  }
  const float alpha = 1;
  float* result = on_device(d);
  const auto of_d = layout(CUDA_R_32F, one.m, one.n);
  const cublasStatus_t status =
      cublasLtMatmul(library, operation, &alpha, on_device(a.bytes), layout(one.a, one.k, one.m),
                     on_device(b.bytes), layout(one.b, one.k, one.n), &one.beta, result, of_d,
                     result, of_d, nullptr, nullptr, 0, nullptr);
  MUST(cudaMemcpy(d.data(), result, d.size() * sizeof(float), cudaMemcpyDeviceToHost));
  return status;
}

void check(cublasLtHandle_t library, const Case& one) {
  const Operand a(one.m, one.k, one.a, one.scales_rows, 1),
      b(one.n, one.k, one.b, one.scales_rows, 2);
  std::vector<float> d(one.m * one.n, 3);
  if (const cublasStatus_t status = multiply(library, one, a, b, d);
      status != CUBLAS_STATUS_SUCCESS) {
    std::printf("%s: status %d\n", one.name, status);
    return;
  }
  bool is_right = true;
  unsigned long long hash = 0xcbf29ce484222325;
  for (int i = 0; i < one.m * one.n; ++i) {
    const int row = i % one.m, column = i / one.m;
    double sum = 0;
    for (int k = 0; k < one.k; ++k) sum += a.values[row * one.k + k] * b.values[column * one.k + k];
    const double scale = a.scales[row] * b.scales[column];
    is_right &= std::abs(d[i] - (scale * sum + 3 * one.beta)) < 0.01 * scale * std::sqrt(one.k);
    hash = (hash ^ reinterpret_cast<const uint32_t&>(d[i])) * 0x100000001b3;
  }
  std::printf("%s: %s %016llx\n", one.name, is_right ? "right" : "WRONG", hash);
}

int main() {
  constexpr cudaDataType kE4m3 = CUDA_R_8F_E4M3, kE5m2 = CUDA_R_8F_E5M2;
  cublasLtHandle_t library;
  require(cublasLtCreate(&library));
  for (const Case& one : {Case{"one tile", 16, 1, 16}, Case{"edges", 144, 200, 1040},
                          Case{"fast", 144, 72, 1040, kE4m3, kE4m3, false, 1},
                          Case{"e5m2 a", 64, 40, 208, kE5m2, kE4m3, false, 0, 0.5},
                          Case{"e5m2 b", 64, 40, 208, kE4m3, kE5m2, false, 1},
                          Case{"scaled rows", 272, 136, 128, kE4m3, kE4m3, true},
                          Case{"two e5m2", 16, 16, 16, kE5m2, kE5m2}, Case{"short k", 16, 16, 8}})
    check(library, one);
}
