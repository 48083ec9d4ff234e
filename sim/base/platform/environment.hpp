#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim {

/// A path to the running program that stays valid after the program's file has been replaced.
constexpr const char* kThisProgram = "/proc/self/exe";

/// The real path of the running program, by which other programs can start it.
std::filesystem::path program_file();

/// lib/hgemmsim beside the program's bin/, which holds the CUDA shims and the MPI module.
std::filesystem::path module_folder();

/// Whether the path names a regular file that this user may execute.
bool is_executable(const std::filesystem::path& path);

/// The value of an environment variable; empty if it is not set.
std::string_view environment_value(const char* name);
/// The whole environment, as NAME=VALUE entries.
std::vector<std::string> environment_entries();

/// Today's date in UTC, as in 2026-01-31.
std::string today();

}  // namespace hgemmsim
