// cuBLAS's handles and its helper functions.
#include <bit>
#include <utility>

#include "sim/cuda/blas/device.hpp"
#include "sim/cuda/blas/handle.hpp"

namespace hgemmsim::blas {
namespace {

/// Copies `count` runs of `bytes`, which lie a pitch apart on each side.
void copy_runs(void* to, std::int64_t to_pitch, const void* from, std::int64_t from_pitch,
               std::int64_t bytes, std::int64_t count, const Handle* stream) {
  Device::current();
  if (to_pitch == bytes && from_pitch == bytes) bytes *= std::exchange(count, 1);
  for (std::int64_t i = 0; i < count && bytes > 0; ++i) {
    void* const run_to = static_cast<char*>(to) + i * to_pitch;
    const void* const run_from = static_cast<const char*>(from) + i * from_pitch;
    const int error = stream != nullptr ? cuMemcpyAsync(run_to, run_from, bytes, *stream)
                                        : cuMemcpy(run_to, run_from, bytes);
    if (error != 0) throw Failure{Status::mapping_error, "the driver refused the copy"};
  }
}

Status copy_matrix(const char* function, std::int64_t rows, std::int64_t columns, std::int64_t size,
                   const void* from, std::int64_t from_pitch, void* to, std::int64_t to_pitch,
                   const Handle* stream) {
  return run_call(function, [&] {
    require(rows >= 0 && columns >= 0 && size > 0 && from_pitch > 0 && to_pitch > 0,
            "sizes must not be negative, and strides must be positive");
    copy_runs(to, to_pitch * size, from, from_pitch * size, rows * size, columns, stream);
  });
}

bool is_math_mode(int mode) {
  constexpr int kFlags = 8 | 16;  // Emulated f64, and no reductions in reduced precision.
  constexpr int kLastMode = 4;
  return mode >= 0 && (mode & ~kFlags) <= kLastMode;
}

}  // namespace

#define HGEMMSIM_SETTING(setter, getter, Type, member, is_valid)                      \
  Status setter(Settings* handle, Type value) {                                       \
    return run_call(#setter, [&] {                                                    \
      Settings& settings = settings_of(handle);                                       \
      require(is_valid, "the value is out of range");                                 \
      settings.member = value;                                                        \
    });                                                                               \
  }                                                                                   \
  Status getter(Settings* handle, std::add_pointer_t<Type> value) {                   \
    return run_call(#getter, [&] { set_result(value, settings_of(handle).member); }); \
  }

// A vector is copied as a matrix with one row.
#define HGEMMSIM_COPIES(verb, suffix, Int)                                                      \
  Status cublas##verb##Vector##suffix(Int n, Int size, const void* x, Int x_step, void* y,      \
                                      Int y_step) {                                             \
    return copy_matrix(__func__, 1, n, size, x, x_step, y, y_step, nullptr);                    \
  }                                                                                             \
  Status cublas##verb##VectorAsync##suffix(Int n, Int size, const void* x, Int x_step, void* y, \
                                           Int y_step, Handle stream) {                         \
    return copy_matrix(__func__, 1, n, size, x, x_step, y, y_step, &stream);                    \
  }                                                                                             \
  Status cublas##verb##Matrix##suffix(Int rows, Int columns, Int size, const void* a, Int lda,  \
                                      void* b, Int ldb) {                                       \
    return copy_matrix(__func__, rows, columns, size, a, lda, b, ldb, nullptr);                 \
  }                                                                                             \
  Status cublas##verb##MatrixAsync##suffix(Int rows, Int columns, Int size, const void* a,      \
                                           Int lda, void* b, Int ldb, Handle stream) {          \
    return copy_matrix(__func__, rows, columns, size, a, lda, b, ldb, &stream);                 \
  }

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Status cublasCreate_v2(Settings** handle) {
  return run_call("cublasCreate", [&] {
    require(handle != nullptr, "the pointer for the handle is null");
    Device::current();
    *handle = new Settings;
  });
}

Status cublasDestroy_v2(Settings* handle) {
  return run_call("cublasDestroy", [&] { delete &settings_of(handle); });
}

Status cublasGetVersion_v2(Settings* /*handle*/, int* version) {
  return run_call("cublasGetVersion", [&] { set_result(version, kApiVersion); });
}

Status cublasGetProperty(int property, int* value) {
  return run_call(__func__, [&] { set_result(value, version_part(property)); });
}

std::size_t cublasGetCudartVersion() { return cuda::kCudaVersion; }
const char* cublasGetStatusName(Status status) { return status_name(status); }
const char* cublasGetStatusString(Status status) { return status_text(status); }

/// The kernels need no workspace.
Status cublasSetWorkspace_v2(Settings* handle, void* workspace, std::size_t /*bytes*/) {
  return run_call("cublasSetWorkspace", [&] {
    settings_of(handle);
    require(std::bit_cast<std::uintptr_t>(workspace) % 256 == 0,
            "the workspace must be aligned to 256 bytes");
  });
}

HGEMMSIM_SETTING(cublasSetStream_v2, cublasGetStream_v2, Handle, stream, true)
HGEMMSIM_SETTING(cublasSetPointerMode_v2, cublasGetPointerMode_v2, int, pointer_mode,
                 value == 0 || value == 1)
HGEMMSIM_SETTING(cublasSetAtomicsMode, cublasGetAtomicsMode, int, atomics_mode,
                 value == 0 || value == 1)
HGEMMSIM_SETTING(cublasSetMathMode, cublasGetMathMode, int, math_mode, is_math_mode(value))
HGEMMSIM_SETTING(cublasSetSmCountTarget, cublasGetSmCountTarget, int, sm_count_target, value >= 0)

HGEMMSIM_COPIES(Set, , int)
HGEMMSIM_COPIES(Get, , int)
HGEMMSIM_COPIES(Set, _64, std::int64_t)
HGEMMSIM_COPIES(Get, _64, std::int64_t)
}
// NOLINTEND(readability-identifier-naming)

}  // namespace hgemmsim::blas
