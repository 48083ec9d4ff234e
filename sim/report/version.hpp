#pragma once

#include <string_view>

namespace hgemmsim {

/// The release, as "0.1.0".
std::string_view version();

}  // namespace hgemmsim
