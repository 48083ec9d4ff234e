#include "tools/study/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "sim/base/error.hpp"
#include "tools/study/json.hpp"

namespace hgemmsim::study {
namespace {

std::string leaf_text(const Json& value) {
  if (value.is_string()) return value;
  if (!value.is_array()) return json_text(value);
  std::string items;
  for (const Json& item : value) items += (items.empty() ? "" : ", ") + leaf_text(item);
  return items;
}

std::pair<std::string, double> largest_of(const Figures::Section& section) {
  const auto found = std::ranges::max_element(section, {}, &Figures::Section::value_type::second);
  return found != section.end() ? *found : Figures::Section::value_type{};
}

}  // namespace

void Result::require_ok() const {
  if (status == Status::refused) throw InputError(reason);
  if (status == Status::crashed) throw std::runtime_error(reason);
  if (!ok()) throw KernelFault(reason);
}

std::string result_line(const Result& result) {
  Json json = {{"status", kStatusNames[static_cast<int>(result.status)]}};
  if (!result.ok()) json["reason"] = result.reason;
  if (!result.warnings.empty()) json["warnings"] = result.warnings;
  if (!result.report.empty()) json["report"] = Json::parse(result.report);
  json["host"] = {{"cpu_seconds", result.cpu_seconds}, {"replayed", result.replayed}};
  return json_text(json);
}

std::optional<Result> parse_result(std::string_view line) try {
  const Json json = Json::parse(line);
  const auto* status = std::ranges::find(kStatusNames, json.at("status").get<std::string>());
  if (status == kStatusNames.end()) return std::nullopt;
  Result result{.status = static_cast<Status>(status - kStatusNames.begin()),
                .reason = json.value("reason", ""),
                .cpu_seconds = json.at("host").at("cpu_seconds"),
                .replayed = json.at("host").at("replayed"),
                .warnings = json.value("warnings", std::vector<std::string>())};
  if (result.ok() || json.contains("report")) result.report = json_text(json.at("report"));
  return result;
} catch (const Json::exception&) {
  return std::nullopt;
}

Figures::Figures(std::string_view report) {
  const std::function<void(const std::string&, const Json&)> add = [&](const std::string& prefix,
                                                                       const Json& object) {
    for (const auto& [name, value] : object.items()) {
      if (value.is_object()) {
        add(prefix + name + ".", value);
      } else {
        entries_.push_back({prefix + name, leaf_text(value)});
        if (value.is_number()) entries_.back().number = value.get<double>();
      }
    }
  };
  if (!report.empty()) add("", Json::parse(report));
}

const Figures::Entry* Figures::find(std::string_view path) const {
  const auto found = std::ranges::find(entries_, path, &Entry::path);
  return found != entries_.end() ? &*found : nullptr;
}

std::optional<double> Figures::number(std::string_view path) const {
  const Entry* entry = find(path);
  return entry != nullptr ? entry->number : std::nullopt;
}

std::string Figures::text(std::string_view path) const {
  const Entry* entry = find(path);
  return entry != nullptr ? entry->text : "";
}

Figures::Section Figures::section(std::string_view path) const {
  const std::string prefix = fmt::format("{}.", path);
  Section numbers;
  for (const Entry& entry : entries_) {
    if (entry.number && entry.path.starts_with(prefix))
      numbers.emplace_back(entry.path.substr(prefix.size()), *entry.number);
  }
  return numbers;
}

std::vector<std::string> Figures::paths() const {
  std::vector<std::string> all(entries_.size());
  std::ranges::transform(entries_, all.begin(), &Entry::path);
  return all;
}

std::pair<std::string, double> Figures::busiest_unit() const {
  return largest_of(section("utilisation"));
}

std::string Figures::top_stall() const {
  Section stalls = section("warp_stalls");
  std::erase_if(stalls, [](const auto& stall) { return stall.first == "selected"; });
  return largest_of(stalls).first;
}

std::string Figures::shape() const {
  if (number("params.M") && number("params.N") && number("params.K"))
    return fmt::format("{}x{}x{}", text("params.M"), text("params.N"), text("params.K"));
  std::string all;
  for (const auto& [name, value] : section("params"))
    all += fmt::format("{}{}={}", all.empty() ? "" : " ", name, value);
  return all;
}

double Figures::operations() const {
  return std::round(number("throughput.tflops").value_or(0) * number("time_us").value_or(0) * 1e6);
}

}  // namespace hgemmsim::study
