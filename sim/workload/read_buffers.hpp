#pragma once

#include <vector>

#include "sim/base/yaml_file.hpp"
#include "sim/workload/param_scope.hpp"
#include "sim/workload/workload.hpp"

// The parts of a workload file that describe memory.
namespace hgemmsim {

/// Reads `buffers` and gives each its address. Paths are relative to `folder`.
std::vector<BufferSpec> read_buffers(const YamlValue& buffers, const ParamScope& scope,
                                     const std::filesystem::path& folder);

/// Reads the `gemm` line and checks that the shapes of its buffers agree.
Gemm read_gemm(const YamlValue& line, const ParamScope& scope,
               const std::vector<BufferSpec>& buffers);

/// The index of the named buffer. Throws InputError at `where`, suggesting a similar name, if there
/// is none.
std::size_t find_buffer(const std::vector<BufferSpec>& buffers, std::string_view name,
                        const Location& where, std::string_view expected = "buffer");

}  // namespace hgemmsim
