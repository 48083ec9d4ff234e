#include "sim/workload/param_scope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "sim/base/text.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {
namespace {

constexpr std::size_t kMaxParams = 256;

/// The text of each override, by the name of the parameter that it sets.
std::map<std::string, std::string> match_overrides(const std::vector<std::string>& overrides,
                                                   const std::vector<std::string>& names) {
  std::map<std::string, std::string> matched;
  for (const std::string& text : overrides) {
    const Location where{"--param " + text};
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) throw InputError(where, "expected NAME=VALUE");
    const std::string name(trim(std::string_view(text).substr(0, equals)));
    auto found = std::ranges::find(names, name);
    if (found == names.end()) found = std::ranges::find(names, to_lower(name), to_lower);
    if (found == names.end()) {
      throw InputError(
          where, fmt::format("the workload has no parameter '{}'{}", name, suggest(name, names)));
    }
    matched[*found] = text.substr(equals + 1);
  }
  return matched;
}

}  // namespace

ParamScope::ParamScope(const YamlValue* defaults, const std::vector<std::string>& overrides,
                       int sm_count)
    : values_{{"SM_COUNT", std::int64_t{sm_count}}} {
  const std::vector<YamlValue> entries =
      defaults != nullptr ? defaults->entries() : std::vector<YamlValue>{};
  if (entries.size() > kMaxParams)
    throw InputError(defaults->where, fmt::format("more than {} parameters", kMaxParams));
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const YamlValue& entry : entries) names.push_back(entry.key);
  const auto chosen = match_overrides(overrides, names);

  for (const YamlValue& entry : entries) {
    require_identifier(entry);
    if (has(entry.key)) throw InputError(entry.where, entry.key + " comes from the GPU");
    Number value = number(entry.scalar(), entry.where);
    if (const auto found = chosen.find(entry.key); found != chosen.end()) {
      const Location where{fmt::format("--param {}={}", entry.key, found->second)};
      const Number replacement = number(found->second, where);
      const bool is_float = std::holds_alternative<double>(value);
      if (!is_float && std::holds_alternative<double>(replacement))
        throw InputError(where, entry.key + " is an integer");
      value = is_float ? Number{to_double(replacement)} : replacement;
    }
    values_.push_back({entry.key, value});
  }
}

bool ParamScope::has(std::string_view name) const {
  return std::ranges::find(values_, name, &WorkloadParam::name) != values_.end();
}

std::int64_t ParamScope::integer(const YamlValue& value, std::string_view what, std::int64_t least,
                                 std::int64_t most) const {
  const Number result = number(value.scalar(), value.where);
  const auto* whole = std::get_if<std::int64_t>(&result);
  if (whole != nullptr && *whole >= least && *whole <= most) return *whole;
  const std::string shown = number_text(result);
  throw InputError(
      value.where,
      fmt::format("{} must be an integer from {} to {}, but {}", what, least, with_commas(most),
                  shown == value.text
                      ? "is " + shown
                      : fmt::format("'{}' is {}{}", value.text, shown, values_in(value.text))));
}

std::string ParamScope::values_in(std::string_view expression) const {
  std::string words(expression);
  std::ranges::replace_if(
      words, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  const std::vector<std::string_view> mentioned = split(words, ' ');
  std::string text;
  for (const WorkloadParam& param : values_) {
    if (std::ranges::find(mentioned, param.name) != mentioned.end())
      text += fmt::format(" {}={}", param.name, number_text(param.value));
  }
  return text.empty() ? text : " with" + text;
}

std::vector<YamlValue> items_of(const YamlValue* value) {
  if (value == nullptr || value->kind == YamlValue::Kind::nothing) return {};
  return value->kind == YamlValue::Kind::scalar ? std::vector{*value} : value->list();
}

void require_identifier(const YamlValue& entry) {
  if (is_identifier(entry.key)) return;
  throw InputError(entry.where,
                   fmt::format("'{}' cannot be a name: use letters, digits and _", entry.key));
}

std::vector<std::string> mnk_overrides(std::string_view sizes) {
  std::string text = to_lower(sizes);
  for (const std::string_view separator : {"\xC3\x97", "x", "*", ";"}) {
    for (auto at = text.find(separator); at != std::string::npos; at = text.find(separator))
      text.replace(at, separator.size(), ",");
  }
  std::vector<std::string_view> pieces = split(text, ',');
  if (pieces.size() == 1) {
    pieces = split(text, ' ');
    std::erase(pieces, "");
  }
  if (pieces.size() == 1) pieces.resize(3, pieces[0]);
  const auto is_size = [](std::string_view piece) { return parse_integer(piece) > 0; };
  if (pieces.size() != 3 || !std::ranges::all_of(pieces, is_size)) {
    throw InputError(fmt::format(
        "'{}' is not three positive sizes such as 512,256,128 or 512x256x128, or one for all three",
        sizes));
  }
  std::vector<std::string> overrides;
  overrides.reserve(3);
  for (int i = 0; i < 3; ++i)
    overrides.push_back(fmt::format("{}={}", "MNK"[i], *parse_integer(pieces[i])));
  return overrides;
}

}  // namespace hgemmsim
