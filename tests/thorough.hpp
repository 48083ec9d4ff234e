#pragma once

#include "sim/base/platform/environment.hpp"

namespace hgemmsim {

/// Whether to run the cases that are too slow for every change. docs/development.md lists them.
inline bool thorough() { return !environment_value("HGEMMSIM_THOROUGH").empty(); }

}  // namespace hgemmsim
