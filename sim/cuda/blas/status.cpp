#include "sim/cuda/blas/status.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdio>

namespace hgemmsim::blas {
namespace {

struct StatusWords {
  Status status;
  const char *name, *text;
};

constexpr std::array<StatusWords, 10> kStatusWords = {{
    {Status::success, "CUBLAS_STATUS_SUCCESS", "success"},
    {Status::not_initialized, "CUBLAS_STATUS_NOT_INITIALIZED", "the handle was not created"},
    {Status::alloc_failed, "CUBLAS_STATUS_ALLOC_FAILED", "memory could not be allocated"},
    {Status::invalid_value, "CUBLAS_STATUS_INVALID_VALUE", "an argument is invalid"},
    {Status::arch_mismatch, "CUBLAS_STATUS_ARCH_MISMATCH", "the GPU lacks a feature"},
    {Status::mapping_error, "CUBLAS_STATUS_MAPPING_ERROR", "a copy failed"},
    {Status::execution_failed, "CUBLAS_STATUS_EXECUTION_FAILED", "a kernel could not be launched"},
    {Status::internal_error, "CUBLAS_STATUS_INTERNAL_ERROR", "the library failed"},
    {Status::not_supported, "CUBLAS_STATUS_NOT_SUPPORTED", "the call is not supported"},
    {Status::license_error, "CUBLAS_STATUS_LICENSE_ERROR", "a licence is missing"},
}};

StatusWords words_of(Status status) {
  const auto* found = std::ranges::find(kStatusWords, status, &StatusWords::status);
  return found != kStatusWords.end() ? *found : StatusWords{status, "<unknown>", "<unknown>"};
}

}  // namespace

const char* status_name(Status status) { return words_of(status).name; }
const char* status_text(Status status) { return words_of(status).text; }

void require(bool holds, const char* rule) {
  if (!holds) throw Failure{Status::invalid_value, rule};
}

void refuse(const std::string& feature) {
  throw Failure{Status::not_supported, "hgemmsim's cuBLAS does not support " + feature, true};
}

Status run_call(const char* function, const std::function<void()>& body) try {
  body();
  return Status::success;
} catch (const Failure& failure) {
  const std::string message =
      std::string(function) + " fails with " + status_name(failure.status) + ": " + failure.why;
  // Only the simulator's driver has this function.
  if (void* report = dlsym(RTLD_DEFAULT, "hgemmsimReportFailure"))
    reinterpret_cast<int (*)(const char*, int)>(report)(message.c_str(),
                                                        failure.is_refusal ? 1 : 0);
  else
    std::fprintf(stderr, "hgemmsim: %s\n", message.c_str());
  return failure.status;
}

Status refuse_function(const char* function) {
  return run_call(function, [] { refuse("this call"); });
}

}  // namespace hgemmsim::blas
