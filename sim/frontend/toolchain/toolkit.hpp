#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// The CUDA Toolkit's programs, each behind the cache. Each throws InputError, with the program's
// own message, if it is missing or refuses its input. `name` is the input's, for those messages.
// A compiler's warnings go to warn_once(), also when its output comes from the cache.
namespace hgemmsim {

/// nvcc. `target` is "sm_80" or "compute_80" alike. With `text`, that is compiled as if it were
/// the content of `source`, which need not exist.
std::string compile_to_ptx(const std::filesystem::path& source,
                           const std::vector<std::string>& flags, const std::string& target,
                           const std::optional<std::string>& text = std::nullopt);

/// nvcc with these options, which say what it is to make.
std::string compile_source(const std::filesystem::path& source,
                           const std::vector<std::string>& options,
                           const std::optional<std::string>& text = std::nullopt);

/// ptxas. Gives a cubin.
std::string assemble_ptx(const std::string& ptx, const std::string& name,
                         const std::vector<std::string>& flags, const std::string& target);

/// A cubin for the first target, from `target` up, that ptxas has. None if there is no ptxas or it
/// refuses the text. It serves to count registers, and shows no warnings.
std::optional<std::string> try_assemble_ptx(const std::string& ptx,
                                            const std::vector<std::string>& flags,
                                            const std::string& target);

/// nvdisasm -hex, with line information.
std::string disassemble(const std::string& cubin, const std::string& name);

/// Such as "13.0.88"; none if the program is missing.
std::optional<std::string> tool_version(const std::string& tool_name);

/// "sm_80" and "compute_80", given either.
std::string real_target(const std::string& target);
std::string virtual_target(const std::string& target);

}  // namespace hgemmsim
