#pragma once

#include <string>
#include <vector>

#include "sim/config/gpu_config.hpp"

namespace hgemmsim {

/// Loads a built-in GPU by name, in any letter case, or a YAML file, then applies `settings` of the
/// form KEY=VALUE. Throws InputError for anything unknown, out of range or inconsistent.
GpuConfig load_gpu(const std::string& name_or_file, const std::vector<std::string>& settings = {});

/// The names of the GPUs in configs/, sorted.
std::vector<std::string> built_in_gpus();
std::vector<GpuConfig> load_built_in_gpus();
/// The worked examples, as "what-if/NAME".
std::vector<std::string> what_if_gpus();

}  // namespace hgemmsim
