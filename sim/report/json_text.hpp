#pragma once

#include <nlohmann/json.hpp>
#include <string>

// Only the sources that write JSON include this header.
namespace hgemmsim::analysis {

using Json = nlohmann::ordered_json;

/// Source files need not be UTF-8, so bytes that are not become U+FFFD.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hgemmsim::analysis
