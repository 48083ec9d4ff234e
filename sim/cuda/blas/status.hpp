#pragma once

#include <functional>
#include <string>

// cuBLAS's status codes, and how a failed call reaches the user.
namespace hgemmsim::blas {

enum class Status : int {
  success = 0,
  not_initialized = 1,
  alloc_failed = 3,
  invalid_value = 7,
  arch_mismatch = 8,
  mapping_error = 11,
  execution_failed = 13,
  internal_error = 14,
  not_supported = 15,
  license_error = 16,
};

const char* status_name(Status status);
const char* status_text(Status status);

struct Failure {
  Status status;
  std::string why;
  /// NVIDIA's library would have served the call, so `hgemmsim exec` must not end with status 0.
  bool is_refusal = false;
};

/// Fails with invalid_value.
void require(bool holds, const char* rule);
/// Fails because of a limit of this library.
[[noreturn]] void refuse(const std::string& feature);

/// Runs the body of an API function. Reports a Failure to the user, and returns its status.
Status run_call(const char* function, const std::function<void()>& body);
Status refuse_function(const char* function);

}  // namespace hgemmsim::blas
