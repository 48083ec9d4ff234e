#pragma once

#include <vector>

#include "sim/base/yaml_file.hpp"
#include "sim/workload/param_scope.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {

/// Reads `args`, which may be null. Arguments may name the workload's buffers and tensor maps.
std::vector<Argument> read_arguments(const YamlValue* args, const ParamScope& scope,
                                     const Workload& workload);

}  // namespace hgemmsim
