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
    "NVIDIA's libraries, such as cuBLAS, need the real driver: leave their calls out, and check "
    "results with host code or with a kernel of the program's own, such as CUTLASS's.";

/// The dynamic-linking information of an executable. It is empty for a script.
struct Linkage {
  std::vector<std::string> libraries;
  bool has_gpu_code = false;
  bool has_fixed_search_path = false;  ///< DT_RPATH, which wins over LD_LIBRARY_PATH.
};
Linkage read_linkage(const std::filesystem::path& program);

/// Throws InputError, with advice, if the program cannot run with the shim libraries.
void require_servable(const Linkage& linkage, const std::string& program);

/// The file that a shell would start for this name. Throws InputError.
std::filesystem::path find_program(const std::string& name);

/// The folder that holds the shims libcudart.so.13 and libcuda.so.1. Throws InputError.
std::filesystem::path shim_folder();

/// Compiles a .cu file, or takes it from the cache, and puts the program at `output`. Throws
/// InputError.
void build_program(const std::filesystem::path& source, const std::vector<std::string>& flags,
                   const std::string& target, const std::filesystem::path& output);

}  // namespace hgemmsim::cuda
