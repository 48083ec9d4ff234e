#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim::cuda {

constexpr std::string_view kStaticRuntimeAdvice =
    "Link it with 'nvcc -cudart shared', or build it afresh under hgemmsim, as in 'hgemmsim exec "
    "-- make -B'.";
constexpr std::string_view kLibraryAdvice =
    "Of NVIDIA's closed libraries, hgemmsim replaces only the shared cuBLAS and cuBLASLt of CUDA "
    "13. Their static forms and the other libraries need the real driver.";

// The files in shim_folder() that are loaded into every process. See sim/cuda/shim/CMakeLists.txt.
constexpr std::string_view kAuditLibrary = "libhgemmsim-audit.so";
constexpr std::string_view kPreloadLibrary = "libhgemmsim-preload.so";
constexpr std::string_view kTimedWaitsLibrary = "libhgemmsim-waits.so";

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

/// Whether the program is a .cu file, which must be built first.
bool is_source(const std::string& program);

/// What a program is linked to: the shims, or the toolkit's own libraries for a real GPU.
enum class Libraries : std::uint8_t { shims, toolkit };

/// Compiles a .cu file, or takes it from the cache, and puts the program at `output`. Throws
/// InputError.
void build_program(const std::filesystem::path& source, const std::vector<std::string>& flags,
                   const std::string& target, const std::filesystem::path& output,
                   Libraries libraries = Libraries::shims);

}  // namespace hgemmsim::cuda
