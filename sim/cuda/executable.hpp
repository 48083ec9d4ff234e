#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim::cuda {

constexpr std::string_view kStaticRuntimeAdvice =
    "Link the program with 'nvcc -cudart shared' (in CMake, set CMAKE_CUDA_RUNTIME_LIBRARY to "
    "Shared).";
constexpr std::string_view kLibraryAdvice =
    "Of NVIDIA's closed libraries, hgemmsim replaces only the shared cuBLAS and cuBLASLt of CUDA "
    "13. Their static forms and the other libraries need the real driver.";

/// The file in shim_folder() that makes the dynamic linker load the shims.
constexpr std::string_view kAuditLibrary = "libhgemmsim-audit.so";

/// The dynamic-linking information of an executable. It is empty for a script.
struct Linkage {
  std::vector<std::string> libraries;
  bool has_gpu_code = false;
};
Linkage read_linkage(const std::filesystem::path& program);

/// Throws InputError, with advice, if the program cannot run with the shim libraries.
void require_servable(const Linkage& linkage, const std::string& program);

/// The file that a shell would start for this name. Throws InputError.
std::filesystem::path find_program(const std::string& name);

/// The folder that holds the shims, such as libcudart.so.13. Throws InputError.
std::filesystem::path shim_folder();

/// Compiles a .cu file, or takes it from the cache, and puts the program at `output`. Throws
/// InputError.
void build_program(const std::filesystem::path& source, const std::vector<std::string>& flags,
                   const std::string& target, const std::filesystem::path& output);

}  // namespace hgemmsim::cuda
