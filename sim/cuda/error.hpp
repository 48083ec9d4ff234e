#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace hgemmsim::cuda {

/// A cudaError_t. The CUresult for the same cause has the same number, if there is one.
enum class Error : std::uint32_t {
#define HGEMMSIM_CUDA_ERROR(name, code, runtime_name, driver_name, text) name = (code),
#include "sim/cuda/errors.def"
#undef HGEMMSIM_CUDA_ERROR
};

struct ErrorNames {
  Error error;
  std::string_view runtime, driver, text;
};
inline constexpr std::array kErrorNames = {
#define HGEMMSIM_CUDA_ERROR(name, code, runtime_name, driver_name, text) \
  ErrorNames{Error::name, runtime_name, driver_name, text},
#include "sim/cuda/errors.def"
#undef HGEMMSIM_CUDA_ERROR
};

/// The names and message of an error code; null if CUDA has no such code.
inline const ErrorNames* find_error(Error error) {
  for (const ErrorNames& names : kErrorNames) {
    if (names.error == error) return &names;
  }
  return nullptr;
}

/// Thrown to end a call with an error. `why`, if there is one, is shown to the user.
struct Failure {
  Error error;
  std::string why = {};
};

inline void require(bool condition, Error otherwise = Error::invalid_value) {
  if (!condition) throw Failure{otherwise};
}

/// Fails a call that a real GPU would execute but the simulator does not support.
[[noreturn]] inline void unsupported(const std::string& what) {
  throw Failure{Error::not_supported, what + " is not supported"};
}

}  // namespace hgemmsim::cuda
