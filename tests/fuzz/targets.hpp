#pragma once

#include <map>
#include <string>
#include <string_view>

namespace hgemmsim {

/// Hands bytes to one of the project's own parsers. It may return, or throw InputError; anything
/// else is a fault.
using FuzzTarget = void (*)(std::string_view bytes);

/// By name.
const std::map<std::string, FuzzTarget>& fuzz_targets();

}  // namespace hgemmsim
