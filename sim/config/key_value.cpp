#include "sim/config/key_value.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "sim/base/narrow.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

struct Suffix {
  std::string_view text;
  double scale;
};

/// How a unit may be written, smallest first. A bare number has scale 1.
std::vector<Suffix> suffixes(Unit unit) {
  switch (unit) {
    case Unit::none:
      return {};
    case Unit::bytes:
      return {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
    case Unit::bits:
      return {{"bits", 1}};
    case Unit::mhz:
      return {{"MHz", 1}, {"GHz", 1e3}};
    case Unit::cycles:
      return {{"cycles", 1}};
    case Unit::l2_cycles:
      return {{"L2 cycles", 1}};
    case Unit::dram_cycles:
      return {{"DRAM cycles", 1}};
    case Unit::bytes_per_cycle:
      return {{"B/cycle", 1}};
    case Unit::bytes_per_l2_cycle:
      return {{"B/L2 cycle", 1}};
    case Unit::watts:
      return {{"W", 1}};
    case Unit::picojoules:
      return {{"pJ", 1}};
    case Unit::gb_per_s:
      return {{"GB/s", 1}};
    case Unit::square_mm:
      return {{"mm2", 1}};
    case Unit::nanoseconds:
      return {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}};
  }
  return {};
}

std::string with_unit(double value, Unit unit) {
  std::string text = fmt::format("{}", value);
  for (const auto& [suffix, scale] : suffixes(unit)) {
    if (scale == 1 || (value >= scale && std::fmod(value, scale) == 0))
      text = fmt::format("{} {}", value / scale, suffix);
  }
  return text;
}

double scale_of(const Key& key, const YamlValue& value, std::string_view suffix) {
  if (suffix.empty()) return 1;
  std::vector<std::string_view> known;
  for (const auto& [text, scale] : suffixes(key.unit)) {
    const std::string written = to_lower(suffix);
    if (written == to_lower(text) || (written.starts_with("cycle") && text.ends_with("cycles")))
      return scale;
    known.push_back(text);
  }
  throw InputError(value.where,
                   fmt::format("{} is '{}', but takes a number{}{}", key.name, value.text,
                               known.empty() ? "" : " in ", fmt::join(known, ", ")));
}

/// 2 for "2x".
std::optional<double> factor_in(std::string_view text) {
  if (!text.ends_with('x') && !text.ends_with('X')) return std::nullopt;
  return parse_real(text.substr(0, text.size() - 1));
}

double read_number(const Key& key, const YamlValue& value, bool whole, double before) {
  const std::string_view text = value.scalar();
  std::optional<double> number = parse_real(text);
  if (!number) number = parse_integer(text);
  if (const auto factor = factor_in(text))
    number = whole ? std::round(*factor * before) : *factor * before;
  if (!number) {
    const std::size_t end = std::min(text.find_first_not_of("+-0123456789._"), text.size());
    number = parse_real(text.substr(0, end));
    if (number) *number *= scale_of(key, value, trim(text.substr(end)));
  }
  if (!number || *number < key.minimum || *number > key.maximum) {
    throw InputError(value.where, fmt::format("{} is '{}', but must be from {}", key.name, text,
                                              allowed_values(key)));
  }
  if (whole && *number != std::floor(*number))
    throw InputError(value.where, fmt::format("{} is '{}', but must be whole", key.name, text));
  return *number;
}

int read_choice(const Key& key, const YamlValue& value, const std::vector<std::string>& names) {
  std::string word = to_lower(value.scalar());
  std::replace(word.begin(), word.end(), '-', '_');
  const auto found = std::find(names.begin(), names.end(), word);
  if (found == names.end()) {
    throw InputError(value.where, fmt::format("{} cannot be '{}'{}", key.name, value.text,
                                              suggest(word, names)));
  }
  return static_cast<int>(found - names.begin());
}

struct Assigner {
  const Key& key;
  const YamlValue& value;

  void operator()(int* field) const { *field = narrow<int>(read_number(key, value, true, *field)); }
  void operator()(std::int64_t* field) const {
    *field = narrow<std::int64_t>(read_number(key, value, true, static_cast<double>(*field)));
  }
  void operator()(double* field) const { *field = read_number(key, value, false, *field); }
  void operator()(std::string* field) const { *field = to_lower(value.scalar()); }
  void operator()(bool* field) const {
    *field = read_choice(key, value, {"false", "true", "no", "yes", "off", "on"}) % 2 == 1;
  }
  void operator()(std::vector<int>* field) const {
    if (factor_in(value.text)) {
      for (int& item : *field) item = narrow<int>(read_number(key, value, true, item));
      return;
    }
    field->clear();
    for (const YamlValue& item : value.list())
      field->push_back(narrow<int>(read_number(key, item, true, 0)));
    std::sort(field->begin(), field->end());
  }
  void operator()(const Choice& choice) const {
    std::vector<int> chosen;
    for (const YamlValue& item : choice.is_list ? value.list() : std::vector{value})
      chosen.push_back(read_choice(key, item, choice.names));
    choice.assign(chosen);
  }
};

struct Printer {
  const Key& key;

  template <class Number>
  std::string operator()(const Number* field) const {
    return with_unit(*field, key.unit);
  }
  std::string operator()(const std::string* field) const { return *field; }
  std::string operator()(const bool* field) const { return *field ? "true" : "false"; }
  std::string operator()(const std::vector<int>* field) const {
    std::vector<std::string> items;
    for (const int item : *field) items.push_back(with_unit(item, key.unit));
    return fmt::format("[{}]", fmt::join(items, ", "));
  }
  std::string operator()(const Choice& choice) const {
    std::vector<std::string> items;
    for (const int index : choice.chosen()) items.push_back(choice.names[index]);
    return choice.is_list ? fmt::format("[{}]", fmt::join(items, ", ")) : items.front();
  }
};

}  // namespace

void assign(const Key& key, const YamlValue& value) { std::visit(Assigner{key, value}, key.field); }

std::string value_text(const Key& key) { return std::visit(Printer{key}, key.field); }

std::optional<double> number_in(const Key& key) {
  if (const auto* field = std::get_if<int*>(&key.field)) return **field;
  if (const auto* field = std::get_if<std::int64_t*>(&key.field)) return **field;
  if (const auto* field = std::get_if<double*>(&key.field)) return **field;
  return std::nullopt;
}

std::vector<std::string_view> unit_names(const Key& key) {
  std::vector<std::string_view> names;
  for (const Suffix& suffix : suffixes(key.unit)) names.push_back(suffix.text);
  return names;
}

std::string allowed_values(const Key& key) {
  if (const auto* choice = std::get_if<Choice>(&key.field))
    return fmt::format("{}{}", choice->is_list ? "a list of " : "", fmt::join(choice->names, ", "));
  if (std::holds_alternative<bool*>(key.field)) return "true, false";
  if (std::holds_alternative<std::string*>(key.field)) return "a name";
  const bool one_unit = suffixes(key.unit).size() == 1;
  return fmt::format("{} to {}", with_unit(key.minimum, one_unit ? Unit::none : key.unit),
                     with_unit(key.maximum, key.unit));
}

}  // namespace hgemmsim
