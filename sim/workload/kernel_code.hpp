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

// Turns a workload's source into PTX or SASS for the readers, or a cubin for a real GPU.
namespace hgemmsim {

/// "sass" or "ptx" in any letter case; none for "auto". Throws InputError for anything else.
std::optional<Isa> parse_isa_choice(std::string_view text);

/// The input of read_sass or read_ptx.
struct KernelText {
  Isa isa = Isa::sass;
  std::string text;
  std::string file;  ///< The file name used in messages.
  /// For PTX, each kernel's register count according to ptxas; empty without ptxas.
  std::map<std::string, std::uint32_t> registers;
  bool as_written = false;  ///< For PTX: whether it runs without optimisation.

  std::optional<std::uint32_t> registers_of(const std::string& kernel) const;
};

/// A PTX text, with the register counts that ptxas gives it under these nvcc flags.
KernelText counted_ptx(std::string ptx, std::string file, const std::vector<std::string>& flags,
                       const std::string& target);

/// Tells the user that PTX runs in place of SASS, and why.
void warn_of_fallback_to_ptx(const InputError& cause);

/// The names of the workload's `features` that this GPU lacks.
std::vector<std::string_view> missing_features(const Workload& workload, const GpuConfig& gpu);

/// The names of those of `gpus` that lack none of the workload's features.
std::vector<std::string> gpus_that_run(const Workload& workload,
                                       const std::vector<GpuConfig>& gpus);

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

/// The mangled name that the workload's `kernel` selects. Throws InputError if it matches none or
/// several.
std::string choose_kernel(const Workload& workload, const std::vector<std::string>& mangled_names);
CubinKernel choose_cubin_kernel(const Workload& workload, std::string_view cubin);

/// Demangles a C++ name, giving for example "scale<4>(float*)". Other names are unchanged.
std::string demangle(const std::string& name);

/// Demangles every mangled name in a message, without parameter lists or long template arguments.
std::string with_plain_names(std::string message);

}  // namespace hgemmsim
