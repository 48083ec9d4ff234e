#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.hpp"

// Finds the files of GPU descriptions.
namespace hgemmsim {

constexpr std::size_t kMaxExtendsDepth = 32;

/// The GPU that is simulated when none is named.
inline constexpr const char* kDefaultGpu = "h100";

/// The path of a built-in name such as "h100" or "compilers/h100", whether or not the file exists.
std::filesystem::path built_in_path(std::string_view name);

/// The names of a folder's descriptions, sorted.
std::vector<std::string> descriptions_in(const std::filesystem::path& folder);

/// The file of a GPU. A bare name is a built-in GPU if there is one; anything else is a path from
/// `folder`, or failing that one of the examples, as what-if/NAME. Throws InputError, at `asker`.
std::filesystem::path locate_gpu(const std::string& name, const std::filesystem::path& folder,
                                 const Location& asker);

/// A GPU's file and those that it extends; none for an empty name. Throws InputError.
std::vector<std::filesystem::path> gpu_files(const std::string& name_or_file);

}  // namespace hgemmsim
