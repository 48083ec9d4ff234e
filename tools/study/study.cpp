#include "tools/study/study.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "sim/base/text.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim::study {
namespace {

constexpr std::size_t kLongestRange = 10'000;

/// Takes the number at the start of `text`.
std::optional<double> take_number(std::string_view& text) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789._ "), text.size());
  const std::optional<double> number = parse_real(text.substr(0, end));
  text.remove_prefix(end);
  return number;
}

/// The values of a range, or the value itself if it is not a range.
std::vector<std::string> expand_range(const std::string& value) {
  const std::size_t dots = value.find("..");
  const std::optional<double> first = parse_real(value.substr(0, dots));
  if (dots == std::string::npos || !first) return {value};
  std::string_view rest = std::string_view(value).substr(dots + 2);
  const std::optional<double> last = take_number(rest);
  const bool multiplies = rest.starts_with('*');
  std::optional<double> step = 1;
  if (multiplies || rest.starts_with('+')) step = take_number(rest = rest.substr(1));
  if (!last || !step || *last < *first || (multiplies ? *step <= 1 || *first <= 0 : *step <= 0)) {
    throw InputError(
        fmt::format("'{}' is not a rising range such as 1..4, 8..32+8 or 16..256*2", value));
  }
  std::vector<std::string> values;
  for (int i = 0;; ++i) {
    const double next = multiplies ? *first * std::pow(*step, i) : *first + *step * i;
    if (next > *last + 1e-9 * std::abs(*last)) return values;
    if (values.size() == kLongestRange)
      throw InputError(fmt::format("'{}' has over {} values", value, with_commas(kLongestRange)));
    values.push_back(fmt::format("{:.12g}{}", next, rest));
  }
}

std::string plain_name(std::string_view name) {
  std::string lower = to_lower(name);
  if (lower == "mnk") return "shape";
  for (const char* own : {"kernel", "shape", "gpu", "isa", "caches", "flags", "simulation"})
    if (lower == own) return lower;
  return lower.find('.') != std::string::npos ? lower : std::string(name);
}

std::string plain_value(const std::string& name, const std::string& value) {
  if (value.empty()) throw InputError(fmt::format("a value of {} is empty", name));
  if (name == "shape") return plain_shape(value);
  if (name != "isa" && name != "caches" && name != "simulation") return value;
  std::string lower = to_lower(value);
  if (name == "isa") parse_isa_choice(lower);
  if (name == "caches" && lower != "cold" && lower != "warm")
    throw InputError(fmt::format("caches are cold or warm, not '{}'", value));
  if (name == "simulation" && lower != "full" && lower != "fast")
    throw InputError(fmt::format("a simulation is full or fast, not '{}'", value));
  return lower;
}

/// Splits the text at the commas outside brackets.
std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  for (const char letter : text) {
    depth += (letter == '[' ? 1 : 0) - (letter == ']' ? 1 : 0);
    if (letter == ',' && depth == 0) {
      values.emplace_back();
    } else {
      values.back() += letter;
    }
  }
  for (std::string& value : values) value = std::string(trim(value));
  return values;
}

}  // namespace

void Study::vary(Axis axis) {
  const auto same = std::ranges::find(axes, to_lower(axis.name),
                                      [](const Axis& other) { return to_lower(other.name); });
  if (same != axes.end()) {
    *same = std::move(axis);
  } else {
    axes.push_back(std::move(axis));
  }
}

Role role_of(const Assignment& assignment) {
  const std::string name = to_lower(assignment.name);
  if (name == "gpu" || name.find('.') != std::string::npos) return Role::hardware;
  const bool is_size = name == "shape" || name == "m" || name == "n" || name == "k";
  return is_size || name == "caches" || name == "simulation" ? Role::problem : Role::code;
}

bool is_workload_param(const Assignment& assignment) {
  constexpr std::array kOthers = {"kernel", "shape", "isa", "caches", "flags", "simulation"};
  return role_of(assignment) != Role::hardware && std::ranges::count(kOthers, assignment.name) == 0;
}

void apply(const Assignment& assignment, Point& point) {
  const auto& [name, value] = assignment;
  if (name == "kernel") {
    point.input = value;
  } else if (name == "gpu") {
    point.gpu = value;
  } else if (name == "shape") {
    point.shape = value;
  } else if (name == "isa") {
    point.isa = value;
  } else if (name == "caches") {
    point.warm = value == "warm";
  } else if (name == "simulation") {
    point.fast = value == "fast" && !point.check;
  } else if (name == "flags") {
    for (const std::string_view flag : split(value, ' '))
      if (!flag.empty() && flag != "none") point.flags.emplace_back(flag);
  } else {
    (is_workload_param(assignment) ? point.params : point.settings).push_back(name + "=" + value);
  }
}

Axis make_axis(const std::string& names, const std::vector<std::string>& values,
               const Location& where) try {
  std::vector<std::string> plain;
  for (const std::string_view name : split(names, '+')) plain.push_back(plain_name(name));
  if (std::ranges::count(plain, "") != 0) throw InputError("a name is missing");
  Axis axis{fmt::format("{}", fmt::join(plain, "+")), where};
  for (const std::string& written : values) {
    for (const std::string& value : expand_range(written)) {
      Level& level = axis.levels.emplace_back(Level{plain_value(plain.front(), value)});
      for (const std::string& name : plain)
        level.assignments.push_back({name, plain_value(name, value)});
    }
  }
  if (axis.levels.empty()) throw InputError(fmt::format("{} has no values", axis.name));
  return axis;
} catch (const InputError& error) {
  throw InputError(where, error.what());
}

Axis parse_axis(const std::string& text, const std::string& option) {
  const Location where{option + " " + text};
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw InputError(where, "expected NAME=VALUE");
  return make_axis(text.substr(0, equals), split_values(text.substr(equals + 1)), where);
}

}  // namespace hgemmsim::study
