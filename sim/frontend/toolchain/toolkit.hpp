#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Cached wrappers of the CUDA Toolkit's programs. Each throws InputError, with the program's own
// message, if the program is missing or refuses its input. `name` names the input in messages. A
// compiler's warnings go to warn_once(), also when its output comes from the cache.
namespace hgemmsim {

/// nvcc. `target` is "sm_80" or "compute_80" alike. With `text`, that is compiled as if it were
/// the content of `source`, which need not exist.
std::string compile_to_ptx(const std::filesystem::path& source,
                           const std::vector<std::string>& flags, const std::string& target,
                           const std::optional<std::string>& text = std::nullopt);

/// Runs nvcc with these options, which select the kind of output, and returns that output.
std::string compile_source(const std::filesystem::path& source,
                           const std::vector<std::string>& options,
                           const std::optional<std::string>& text = std::nullopt);

/// Assembles PTX with ptxas, and returns the cubin.
std::string assemble_ptx(const std::string& ptx, const std::string& name,
                         const std::vector<std::string>& flags, const std::string& target);

/// A cubin for the first target, from `target` up, that ptxas supports. None if there is no ptxas
/// or it refuses the text. Used to count registers, so it shows no warnings.
std::optional<std::string> try_assemble_ptx(const std::string& ptx,
                                            const std::vector<std::string>& flags,
                                            const std::string& target);

/// From this size on, a cubin's kernels are disassembled one at a time. nvdisasm takes about a
/// second for each mebibyte of code, and a third of that to start.
constexpr std::size_t kLargeCubinBytes = 512 << 10;

/// The listing of a cubin, from nvdisasm -hex, with line information. With `symbol`, from
/// kernel_symbols(), it has all the data but only that kernel's code.
std::string disassemble(const std::string& cubin, const std::string& name,
                        std::optional<std::size_t> symbol = std::nullopt);

/// A tool's version, such as "13.0.88"; none if the program is missing.
std::optional<std::string> tool_version(const std::string& tool_name);

/// "sm_80" and "compute_80", given either.
std::string real_target(const std::string& target);
std::string virtual_target(const std::string& target);

}  // namespace hgemmsim
