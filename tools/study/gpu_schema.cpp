#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "tools/study/gpu_description.hpp"
#include "tools/study/json.hpp"

namespace hgemmsim::study {
namespace {

/// The schema of a numeric key: a number in range, or text with a unit or factor, whose range only
/// the loader can check.
Json number_schema(const Key& key) {
  std::vector<std::string_view> suffixes = unit_names(key);
  if (!suffixes.empty() && suffixes.front().ends_with(" cycles")) suffixes.emplace_back("cycles");
  suffixes.emplace_back("x");
  const Json bare = {{"type", std::holds_alternative<double*>(key.field) ? "number" : "integer"},
                     {"minimum", key.minimum},
                     {"maximum", key.maximum}};
  const Json written = {{"type", "string"},
                        {"pattern", fmt::format("^-?[0-9_.]+ *({})?$", fmt::join(suffixes, "|"))}};
  return {{"anyOf", {bare, written}}};
}

Json list_schema(const Json& item) { return {{"type", "array"}, {"items", item}}; }

Json value_schema(const Key& key) {
  if (const auto* choice = std::get_if<Choice>(&key.field)) {
    const Json one = {{"enum", choice->names}};
    return choice->is_list ? list_schema(one) : one;
  }
  if (std::holds_alternative<bool*>(key.field)) return {{"type", "boolean"}};
  if (std::holds_alternative<std::string*>(key.field)) return {{"type", "string"}};
  if (number_in(key)) return number_schema(key);
  const Json factor = {{"type", "string"}, {"pattern", "^[0-9_.]+x$"}};
  return {{"anyOf", {list_schema(number_schema(key)), factor}}};
}

/// Lets `name` be written under `object` with each of its dots kept or turned into nesting.
void add_spellings(Json& object, const std::string& name, const Json& value) {
  object["type"] = "object";
  object["additionalProperties"] = false;
  object["properties"][name] = value;
  for (std::size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1))
    add_spellings(object["properties"][name.substr(0, dot)], name.substr(dot + 1), value);
}

}  // namespace

std::string gpu_schema() {
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                 {"title", "hgemmsim GPU description"}};
  add_spellings(schema, "version", {{"const", 1}});
  add_spellings(schema, "extends",
                {{"type", "string"},
                 {"description", "A built-in GPU, or a path from this file"},
                 {"examples", built_in_gpus()}});
  for (const char* name : {"name", "description"})
    add_spellings(schema, name, {{"type", "string"}, {"description", "For reports"}});
  Json trust = {{"type", "object"}, {"description", "How far the description has been checked"}};
  add_spellings(trust, "level", {{"enum", kTrustLevelNames}});
  add_spellings(trust, "evidence", {{"type", "string"}});
  add_spellings(schema, "trust", trust);
  GpuConfig gpu;
  for (const Key& key : keys_of(gpu)) {
    Json value = value_schema(key);
    value["description"] = fmt::format("{}. Takes {}.", key.meaning, allowed_values(key));
    schema["definitions"][key.name] = value;
    add_spellings(schema, key.name, {{"$ref", "#/definitions/" + key.name}});
  }
  return json_text(schema, 2) + "\n";
}

}  // namespace hgemmsim::study
