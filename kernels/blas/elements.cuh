// Element types, and access to four elements at a time.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "problem.hpp"

using namespace hgemmsim::blas;

// The C++ type in which an element is stored, and that in which its products are added.
template <Element kElement>
using Stored = std::conditional_t<
    kElement == Element::f16, half,
    std::conditional_t<kElement == Element::bf16, nv_bfloat16,
                       std::conditional_t<kElement == Element::f64, double, float>>>;
template <class T>
using SumOf = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T>
struct alignas(sizeof(T) == 2 ? 8 : 16) Quad {
  T at[4];
};

template <class T>
__device__ T* global_pointer(const void* address) {
  __builtin_assume(__isGlobal(address));
  return static_cast<T*>(const_cast<void*>(address));
}

template <class T>
__device__ T* element_at(const Matrix& matrix, int batch, int row, int column) {
#ifdef POINTER_ARRAYS
  T* first = global_pointer<T>(global_pointer<void*>(matrix.address)[batch]);
#else
  T* first = global_pointer<T>(matrix.address) + batch * matrix.batch_stride;
#endif
  return first + row * matrix.row_stride + column * matrix.column_stride;
}

// Whether one vector instruction can access four elements that lie `stride` apart.
template <class T>
__device__ bool is_vector(const T* first, int64_t stride, int count) {
  return stride == 1 && count >= 4 && reinterpret_cast<uintptr_t>(first) % alignof(Quad<T>) == 0;
}

template <class To, class From>
__device__ Quad<To> convert(const Quad<From>& from) {
  return {To(from.at[0]), To(from.at[1]), To(from.at[2]), To(from.at[3])};
}

// Reads up to `count` elements, one by one. The others are zero.
template <class T>
__device__ Quad<T> gather_quad(const T* first, int64_t stride, int count) {
  Quad<T> quad{};
#pragma unroll
  for (int i = 0; i < 4; ++i)
    if (i < count) quad.at[i] = first[i * stride];
  return quad;
}

template <class T>
__device__ void scatter_quad(T* first, int64_t stride, int count, const Quad<T>& quad) {
#pragma unroll
  for (int i = 0; i < 4; ++i)
    if (i < count) first[i * stride] = quad.at[i];
}
