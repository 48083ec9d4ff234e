#include "tools/study/area_budget.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "sim/base/text.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "sim/config/rules.hpp"
#include "sim/config/scaling.hpp"
#include "tools/study/gpu_description.hpp"

namespace hgemmsim::study {
namespace {

bool asks_to_fit(const std::string& setting) {
  return to_lower(trim(split(setting, '=').back())) == kFit;
}

/// SMs are built in pairs, and arrays in kibibytes.
double step_of(const Key& key, double value) {
  constexpr double kKiB = 1024;
  if (key.name == "sm.count") return 2;
  return key.unit == Unit::bytes && value >= 16 * kKiB ? kKiB : 1;
}

/// The largest design within `limit` that differs from `gpu` by one factor on these keys, as
/// settings.
std::optional<std::vector<std::string>> fit_keys(GpuConfig gpu,
                                                 const std::vector<std::string>& names,
                                                 double limit) {
  constexpr double kLargestFactor = 64;
  constexpr double kFactorStep = 1.002;
  const std::vector<Key> keys = keys_of(gpu);
  std::vector<std::pair<const Key*, double>> fitted;
  for (const std::string& name : names) {
    const Key& key = find_key(keys, name, {name + "=fit"});
    if (!number_in(key) || key.faster == Faster::smaller)
      throw InputError({name + "=fit"}, "only a count, a size or a rate can be fitted");
    fitted.emplace_back(&key, number_in(key).value_or(0));
  }
  std::vector<std::string> settings;
  const auto area_at = [&](double factor) {
    settings.clear();
    for (const auto& [key, before] : fitted) {
      const double step = step_of(*key, before);
      const double value = std::clamp(std::floor(before * factor / step) * step,
                                      std::max(key->minimum, 1.0), key->maximum);
      assign(*key, {.kind = YamlValue::Kind::scalar, .text = fmt::format("{:.0f}", value)});
      settings.push_back(fmt::format("{}={:.0f}", key->name, value));
    }
    return area_of(gpu).total_mm2;
  };
  if (area_at(kLargestFactor) == area_at(1 / kLargestFactor))
    throw InputError({names[0] + "=fit"},
                     "no law makes area follow this key; docs/energy.md has those that it follows");
  for (double factor = kLargestFactor; factor * kLargestFactor > 1; factor /= kFactorStep) {
    if (area_at(factor) <= limit && !find_broken_rule(gpu)) return settings;
  }
  return std::nullopt;
}

}  // namespace

AreaBudget::AreaBudget(const std::string& limit, std::vector<std::string> base_settings)
    : is_multiple_(to_lower(limit).ends_with('x')), base_settings_(std::move(base_settings)) {
  if (limit.empty()) return;
  std::erase_if(base_settings_, asks_to_fit);
  amount_ = parse_real(limit.substr(0, limit.size() - (is_multiple_             ? 1
                                                       : limit.ends_with("mm2") ? 3
                                                                                : 0)))
                .value_or(0);
  if (amount_ <= 0)
    throw InputError(
        {"--max-area"},
        fmt::format("'{}' is neither an area in mm2 nor a multiple such as 1.1x", limit));
}

std::string AreaBudget::apply(Point& point) const {
  std::vector<std::string> fixed;
  std::vector<std::string> names;
  for (const std::string& setting : point.settings) {
    const std::string name = to_lower(trim(split(setting, '=').front()));
    std::erase(names, name);  // The later setting holds.
    if (asks_to_fit(setting)) {
      names.push_back(name);
    } else {
      fixed.push_back(setting);
    }
  }
  if (amount_ == 0 && !names.empty())
    throw InputError({names[0] + "=fit"}, "this needs --max-area");
  if (amount_ == 0) return "";
  point.settings = fixed;

  GpuConfig base = load_gpu(point.gpu, base_settings_);
  const double base_area = area_of(base).total_mm2;
  if (base_area == 0)
    throw InputError({"--max-area"}, fmt::format("{} has no area coefficients", base.name));
  const double limit = is_multiple_ ? amount_ * base_area : amount_;
  GpuConfig gpu;
  try {
    gpu = load_gpu(point.gpu, fixed);
  } catch (const InputError& error) {
    return error.what();
  }
  if (names.empty()) {
    const double area = area_of(gpu).total_mm2;
    return area <= limit
               ? ""
               : fmt::format("its area of {:.1f} mm2 is over the limit of {:.1f}", area, limit);
  }
  if (gpu.reference == nullptr) gpu.reference = std::make_shared<const GpuConfig>(gpu);
  const auto settings = fit_keys(gpu, names, limit);
  if (!settings)
    return fmt::format("no value of {} keeps it within {:.1f} mm2 and within the rules", names[0],
                       limit);
  point.settings.insert(point.settings.end(), settings->begin(), settings->end());
  return "";
}

}  // namespace hgemmsim::study
