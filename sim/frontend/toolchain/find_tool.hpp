#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace hgemmsim {

/// Finds a program of the CUDA Toolkit, such as "nvcc": at $HGEMMSIM_NVCC, else in pip's wheels, on
/// PATH or in the toolkit's usual folders, in the order that docs/workloads.md gives. The setting
/// "none" hides the program. Throws InputError if a setting names no program.
std::optional<std::filesystem::path> find_tool(const std::string& name);

/// As find_tool, but throws InputError, saying how to get it, if it is missing.
std::filesystem::path require_tool(const std::string& name, const std::string& purpose);

/// During its lifetime, this thread finds no tool. A result then depends only on stored code, and
/// is the same as in a browser.
class WithoutTools {
 public:
  WithoutTools();
  WithoutTools(const WithoutTools&) = delete;
  WithoutTools& operator=(const WithoutTools&) = delete;
  ~WithoutTools();

 private:
  bool were_hidden_;
};

}  // namespace hgemmsim
