#pragma once

#include "sim/cuda/blas/driver.hpp"
#include "sim/cuda/blas/status.hpp"

namespace hgemmsim::blas {

/// The version of NVIDIA's API that the library follows.
constexpr int kApiVersion = 13'01'00;

/// What a cublasHandle_t or a cublasLtHandle_t points to.
struct Settings {
  Handle stream = 0;
  int pointer_mode = 0, math_mode = 0, atomics_mode = 0, sm_count_target = 0;
};

/// The settings behind a handle that a program has passed.
inline Settings& settings_of(Settings* handle) {
  if (handle == nullptr) throw Failure{Status::not_initialized, "the handle is null"};
  return *handle;
}

template <class T>
void set_result(T* result, const T& value) {
  require(result != nullptr, "the pointer for the result is null");
  *result = value;
}

/// The major, minor or patch part of kApiVersion, for a libraryPropertyType of 0, 1 or 2.
inline int version_part(int property) {
  require(property >= 0 && property <= 2, "there is no such property");
  return (property == 0   ? kApiVersion / 10'000
          : property == 1 ? kApiVersion / 100
                          : kApiVersion) %
         100;
}

}  // namespace hgemmsim::blas
