#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstdio>

int main() {
  cublasHandle_t handle;
  cublasCreate(&handle);
  float result = 0;
  const int one = 1;
  std::puts(cublasGetStatusName(cublasSdot(handle, 0, nullptr, 1, nullptr, 1, &result)));
  std::puts(cublasGetStatusName(cublasGemmEx(
      handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, nullptr, CUDA_R_8I, 4, nullptr, CUDA_R_8I, 4,
      &one, nullptr, CUDA_R_32I, 4, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT)));
  std::puts(cublasGetStatusName(cublasLtMatrixTransformDescCreate(nullptr, CUDA_R_32F)));
}
