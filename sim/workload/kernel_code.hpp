#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/frontend/toolchain/cubin.hpp"
#include "sim/isa/program.hpp"
#include "sim/workload/workload.hpp"

// From a workload's source to code that a reader or a real GPU can take.
namespace hgemmsim {

/// "sass" or "ptx" in any letter case; none for "auto". Throws InputError for anything else.
std::optional<Isa> parse_isa_choice(std::string_view text);

/// What to hand to read_sass or read_ptx.
struct KernelText {
  Isa isa = Isa::sass;
  std::string text;
  std::string file;  ///< Its name, for messages.
  /// For PTX, ptxas's count for each kernel; empty if there is no ptxas to ask.
  std::map<std::string, std::uint32_t> registers;

  std::optional<std::uint32_t> registers_of(const std::string& kernel) const;
};

/// A PTX text, with the register counts that ptxas gives it under these nvcc flags.
KernelText counted_ptx(std::string ptx, std::string file, const std::vector<std::string>& flags,
                       const std::string& target);

/// Tells the user that PTX runs in place of SASS, and why.
void warn_of_fallback_to_ptx(const InputError& cause);

/// The names of the workload's `features` that this GPU lacks.
std::vector<std::string_view> missing_features(const Workload& workload, const GpuConfig& gpu);

/// The workload's code for this GPU, from the stored listings of a built-in kernel, the source
/// itself, or the CUDA Toolkit and its cache. With no `isa`: SASS if it can be had, else PTX
/// with a warning.
/// Throws InputError if the GPU lacks a feature, a tool is missing or the source does not compile.
KernelText load_kernel_text(const Workload& workload, const GpuConfig& gpu, std::optional<Isa> isa);

/// Whether the source is PTX, or can be compiled to it.
inline bool has_ptx(const Workload& workload) {
  return workload.source_kind == SourceKind::cuda || workload.source_kind == SourceKind::ptx;
}

/// The workload's cubin for a target such as "sm_90a".
std::string load_cubin(const Workload& workload, const std::string& target);

/// CubinKernel::code_hash of the workload's kernel. Built-in kernels need no toolkit for it.
std::string load_code_hash(const Workload& workload, const std::string& target);

/// The one of these mangled names that the workload's `kernel` means. Throws InputError if it
/// means none or several.
std::string choose_kernel(const Workload& workload, const std::vector<std::string>& mangled_names);
CubinKernel choose_cubin_kernel(const Workload& workload, std::string_view cubin);

/// "scale<4>(float*)" for its mangled name; any other name as it is.
std::string demangle(const std::string& name);

/// A message with "scale<4>" for each word that is a mangled name. Long <arguments> are left out.
std::string with_plain_names(std::string message);

}  // namespace hgemmsim
