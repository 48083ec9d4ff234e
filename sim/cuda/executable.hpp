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

/// What an executable says of itself. All is empty for a script.
struct Linkage {
  std::vector<std::string> libraries;
  bool has_gpu_code = false;
  bool has_fixed_search_path = false;  ///< DT_RPATH, which wins over LD_LIBRARY_PATH.
};
Linkage read_linkage(const std::filesystem::path& program);

/// Throws InputError, saying what to do, for a program that the shim libraries cannot serve.
void require_servable(const Linkage& linkage, const std::string& program);

/// The file that a shell would start for this name. Throws InputError.
std::filesystem::path find_program(const std::string& name);

/// Where libcudart.so.13 and libcuda.so.1 are. Throws InputError.
std::filesystem::path shim_folder();

/// Compiles a .cu file, or takes it from the cache, and puts the program at `output`. Throws
/// InputError.
void build_program(const std::filesystem::path& source, const std::vector<std::string>& flags,
                   const std::string& target, const std::filesystem::path& output);

}  // namespace hgemmsim::cuda
