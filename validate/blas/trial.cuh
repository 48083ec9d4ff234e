// One call of cuBLAS, checked against a product in double precision.
#pragma once

#include <cmath>
#include <cstdio>
#include <string>

#include "lt_call.cuh"
#include "matrices.cuh"

struct Case {
  cudaDataType input = CUDA_R_16F, output = CUDA_R_16F;
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  int m = 72, n = 40, k = 136, batches = 1;
  bool transposes_a = false, transposes_b = false;
  int offset = 0, padding = 8;  // Of every matrix, in elements.
  double alpha = 1.5, beta = 0;
  bool scalars_on_device = false, is_row_major = false;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
};

class Trial {
 public:
  explicit Trial(const Case& given)
      : of(given),
        a(of.input, of.transposes_a ? of.k : of.m, of.transposes_a ? of.m : of.k, of.batches,
          of.offset, of.padding, of.is_row_major),
        b(of.input, of.transposes_b ? of.n : of.k, of.transposes_b ? of.k : of.n, of.batches,
          of.offset, of.padding, of.is_row_major),
        c(of.output, of.m, of.n, of.batches, of.offset, of.padding, of.is_row_major),
        d(of.output, of.m, of.n, of.batches, of.offset, of.padding, of.is_row_major),
        bias(of.output, of.m, 1, 1, 0, 0) {
    a.randomise(1);
    b.randomise(2);
    // With a beta of 0, C stays NaN, since the call must not use it.
    if (of.beta != 0) c.randomise(3), d.randomise(3);
    bias.randomise(4);
    encode(of.alpha, scale_type(), &scalars_[0]);
    encode(of.beta, scale_type(), &scalars_[1]);
    cudaMalloc(&device_scalars_, sizeof scalars_);
    cudaMemcpy(device_scalars_, scalars_, sizeof scalars_, cudaMemcpyHostToDevice);
  }
  ~Trial() { cudaFree(device_scalars_); }

  cudaDataType scale_type() const {
    if (of.compute == CUBLAS_COMPUTE_16F) return CUDA_R_16F;
    return of.compute == CUBLAS_COMPUTE_64F ? CUDA_R_64F : CUDA_R_32F;
  }
  template <class T = void>
  const T* alpha() const {
    return reinterpret_cast<const T*>(of.scalars_on_device ? device_scalars_ : scalars_);
  }
  template <class T = void>
  const T* beta() const {
    return reinterpret_cast<const T*>((of.scalars_on_device ? device_scalars_ : scalars_) + 1);
  }
  cublasOperation_t on_a() const { return of.transposes_a ? CUBLAS_OP_T : CUBLAS_OP_N; }
  cublasOperation_t on_b() const { return of.transposes_b ? CUBLAS_OP_T : CUBLAS_OP_N; }

  void describe(LtCall& call) const {
    for (const Matrices* one : {&a, &b, &c, &d}) {
      call.add_matrix(one->type, one->rows, one->columns, one->leading);
      call.set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, of.batches);
      call.set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, one->stride);
      if (one->is_row_major) call.set(CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW);
    }
    call.set(CUBLASLT_MATMUL_DESC_EPILOGUE, of.epilogue);
    if (of.epilogue & CUBLASLT_EPILOGUE_BIAS)
      call.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.first());
    if (of.scalars_on_device)
      call.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
  }

  cublasStatus_t matmul(cublasLtHandle_t handle, const LtCall& call,
                        const cublasLtMatmulAlgo_t* algorithm, cudaStream_t stream = 0) const {
    return cublasLtMatmul(handle, call.operation, alpha(), a.first(), call.layouts[0], b.first(),
                          call.layouts[1], beta(), c.first(), call.layouts[2], d.first(),
                          call.layouts[3], algorithm, nullptr, 0, stream);
  }

  // Prints a line with the verdict and a hash of D. Returns whether D is right.
  bool report(const std::string& name, cublasStatus_t status) {
    const cudaError_t error = cudaDeviceSynchronize();
    d.download();
    int wrong = d.has_intact_padding() ? 0 : 1;
    d.for_each([&](int batch, int row, int column) { wrong += !is_right(batch, row, column); });
    const char* verdict = wrong == 0 ? "right" : "WRONG";
    if (status != CUBLAS_STATUS_SUCCESS) verdict = cublasGetStatusName(status);
    if (error != cudaSuccess) verdict = cudaGetErrorName(error);
    std::printf("%s %dx%dx%d %c%c: %s %08x\n", name.c_str(), of.m, of.n, of.k,
                "NT"[of.transposes_a], "NT"[of.transposes_b], verdict, d.hash());
    return verdict == std::string("right");
  }

  const Case of;
  Matrices a, b, c, d, bias;

 private:
  static double roundoff(cudaDataType type) {
    return std::ldexp(1, type == CUDA_R_16BF  ? -8
                         : type == CUDA_R_16F ? -11
                         : type == CUDA_R_32F ? -24
                                              : -53);
  }

  bool is_right(int batch, int row, int column) const {
    double sum = 0, squares = 0;
    for (int i = 0; i < of.k; ++i) {
      const double term = (of.transposes_a ? a.at(batch, i, row) : a.at(batch, row, i)) *
                          (of.transposes_b ? b.at(batch, column, i) : b.at(batch, i, column));
      sum += term;
      squares += term * term;
    }
    double value = of.alpha * sum + (of.beta != 0 ? of.beta * c.at(batch, row, column) : 0);
    if (of.epilogue & CUBLASLT_EPILOGUE_BIAS) value += bias.at(0, row, 0);
    const double size = std::abs(of.alpha) * (std::sqrt(squares) + std::abs(sum)) + 1;
    if (of.epilogue & CUBLASLT_EPILOGUE_RELU) value = std::max(value, 0.0);
    if (of.epilogue & CUBLASLT_EPILOGUE_GELU)
      value *= (1 + std::tanh(std::sqrt(2 / M_PI) * (value + 0.044715 * std::pow(value, 3)))) / 2;
    // f16 sums and tf32 inputs are both rounded to 11 bits.
    const bool is_coarse =
        of.compute == CUBLAS_COMPUTE_16F || of.compute == CUBLAS_COMPUTE_32F_FAST_TF32;
    const double error =
        is_coarse ? 8 * roundoff(CUDA_R_16F) : (of.k + 16) * roundoff(scale_type());
    // NVIDIA's GELU has single precision, even in an f64 product.
    const double of_gelu = of.epilogue & CUBLASLT_EPILOGUE_GELU ? 16 * roundoff(CUDA_R_32F) : 0;
    return std::abs(d.at(batch, row, column) - value) <=
           (error + of_gelu) * size + 2 * roundoff(of.output) * std::abs(value);
  }

  double scalars_[2] = {};
  double* device_scalars_ = nullptr;
};
