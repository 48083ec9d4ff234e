#pragma once

#include <nlohmann/json.hpp>
#include <string>

// The JSON library is slow to compile, so only the sources that write JSON include this.
namespace hgemmsim {

using Json = nlohmann::ordered_json;

/// Source files and file names need not be UTF-8, so invalid bytes become U+FFFD.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hgemmsim
