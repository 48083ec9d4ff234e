#pragma once

#include <string>
#include <string_view>

namespace hgemmsim {

/// The SHA-256 of `bytes` as 64 lower-case hexadecimal digits.
std::string sha256(std::string_view bytes);

}  // namespace hgemmsim
