// Matrices of any of cuBLAS's real types, on the host and on the GPU.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>
#include <vector>

inline int bytes_of(cudaDataType type) {
  return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
}

inline void encode(double value, cudaDataType type, void* to) {
  const __half half = __double2half(value);
  const __nv_bfloat16 bfloat = __double2bfloat16(value);
  const float single = float(value);
  const void* from = &value;
  if (type == CUDA_R_16F) from = &half;
  if (type == CUDA_R_16BF) from = &bfloat;
  if (type == CUDA_R_32F) from = &single;
  std::memcpy(to, from, bytes_of(type));
}

inline double decode(const void* from, cudaDataType type) {
  if (type == CUDA_R_16F) return __half2float(*static_cast<const __half*>(from));
  if (type == CUDA_R_16BF) return __bfloat162float(*static_cast<const __nv_bfloat16*>(from));
  return type == CUDA_R_32F ? *static_cast<const float*>(from) : *static_cast<const double*>(from);
}

// A batch of matrices within an allocation whose other elements are NaN. A kernel that reads one of
// those spoils its result, and a kernel that writes one is found out.
class Matrices {
 public:
  // `offset` elements precede the first matrix, and `padding` follow each column, or each row.
  Matrices(cudaDataType element_type, int row_count, int column_count, int batches, int offset,
           int padding, bool by_rows = false)
      : type(element_type),
        rows(row_count),
        columns(column_count),
        leading(std::max(1, (by_rows ? columns : rows) + padding)),
        stride(int64_t(leading) * (by_rows ? rows : columns) + padding),
        is_row_major(by_rows),
        batches_(batches),
        offset_(offset),
        host_((offset + stride * batches + 8) * bytes_of(type), 0xff) {
    cudaMalloc(&device_, host_.size());
    std::vector<void*> pointers;
    for (int i = 0; i < batches; ++i) pointers.push_back(device_ + byte_of(i, 0, 0));
    cudaMalloc(&pointers_, sizeof(void*) * (batches + 1));
    cudaMemcpy(pointers_, pointers.data(), sizeof(void*) * batches, cudaMemcpyHostToDevice);
    upload();
  }
  Matrices(const Matrices&) = delete;
  ~Matrices() {
    cudaFree(device_);
    cudaFree(pointers_);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (int batch = 0; batch < batches_; ++batch)
      for (int column = 0; column < columns; ++column)
        for (int row = 0; row < rows; ++row) visit(batch, row, column);
  }

  void randomise(uint32_t seed) {
    for_each([&](int batch, int row, int column) {
      seed = seed * 1664525 + 1013904223;
      encode((seed >> 8) / 8388608.0 - 1, type, &host_[byte_of(batch, row, column)]);
    });
    upload();
  }

  double at(int batch, int row, int column) const {
    return decode(&host_[byte_of(batch, row, column)], type);
  }
  void* first() const { return device_ + byte_of(0, 0, 0); }
  void** pointers() const { return pointers_; }
  void download() { cudaMemcpy(host_.data(), device_, host_.size(), cudaMemcpyDeviceToHost); }

  bool has_intact_padding() const {
    std::vector<unsigned char> rest = host_;
    for_each([&](int batch, int row, int column) {
      std::memset(&rest[byte_of(batch, row, column)], 0xff, bytes_of(type));
    });
    return rest == std::vector<unsigned char>(rest.size(), 0xff);
  }

  uint32_t hash() const {
    uint32_t hash = 2166136261;
    for (const unsigned char byte : host_) hash = (hash ^ byte) * 16777619;
    return hash;
  }

  const cudaDataType type;
  const int rows, columns, leading;
  const int64_t stride;
  const bool is_row_major;

 private:
  size_t byte_of(int batch, int64_t row, int64_t column) const {
    const int64_t within = is_row_major ? row * leading + column : column * leading + row;
    return (offset_ + batch * stride + within) * bytes_of(type);
  }
  void upload() { cudaMemcpy(device_, host_.data(), host_.size(), cudaMemcpyHostToDevice); }

  int batches_, offset_;
  std::vector<unsigned char> host_;
  char* device_ = nullptr;
  void** pointers_ = nullptr;
};
