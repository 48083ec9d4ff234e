#include "validate/calibration/calibrate.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "sim/base/text.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/load_config.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {
namespace {

/// Two measurements of one GPU differ by about this much.
constexpr double kNoise = 0.01;

struct CalibratedKey {
  std::string value, source;
};
using CalibratedKeys = std::map<std::string, CalibratedKey>;

GpuConfig load_calibrated(const std::string& base, const CalibratedKeys& keys) {
  std::vector<std::string> settings;
  for (const auto& [name, key] : keys) settings.push_back(name + "=" + key.value);
  return load_gpu(base, settings);
}

CalibratedKeys keys_from_driver(const DeviceInfo& device, const GpuConfig& base) {
  // A wider or narrower bus has channels of the same width, and as many slices for each.
  const int partitions = base.l2.partitions;
  const auto scaled = [&](int count) {
    return std::max(1, count * device.memory_bus_bits / base.dram.bus_bits / partitions) *
           partitions;
  };
  CalibratedKeys keys;
  const auto set = [&](const std::string& name, const auto& value, const char* unit = "") {
    keys[name] = {fmt::format("{}{}", value, unit), "datasheet: from the driver"};
  };
  set("isa.target", device.target());
  set("sm.count", device.sm_count);
  if (device.compute_capability == base.isa.version() && device.sm_count != base.sm.count) {
    set("sm.gpcs", divide_up(device.sm_count * base.sm.gpcs, base.sm.count));
    keys["sm.gpcs"].source = "assumed: as large as those of its base";
  }
  set("clocks.sm", device.max_sm_clock_mhz, " MHz");
  set("clocks.dram", device.memory_clock_mhz, " MHz");
  set("l2.size", device.l2_bytes >> 10, " KiB");
  set("dram.bus_width", device.memory_bus_bits);
  set("dram.channels", scaled(base.dram.channels));
  set("l2.slices", scaled(base.l2.slices));
  keys["dram.channels"].source = keys["l2.slices"].source = "assumed: in step with the bus";
  return keys;
}

Search search_for(const std::string& name, GpuConfig gpu) {
  const std::vector<Key> keys = keys_of(gpu);
  const auto key = std::ranges::find(keys, name, &Key::name);
  if (key == keys.end() || !number_in(*key))
    throw InputError(fmt::format("a microbenchmark sets '{}', which is no number of a GPU", name));
  return {*number_in(*key), key->minimum, key->maximum,
          !std::holds_alternative<double*>(key->field)};
}

/// Quotes text for YAML, which accepts any JSON string.
std::string yaml_string(const std::string& text) { return nlohmann::json(text).dump(); }

std::string calibrated_yaml(const Readings& readings, const std::string& base,
                            const CalibratedKeys& keys) {
  std::string text = fmt::format(
      "# Calibrated from readings of {:.10}. Keys that are not here are those of its base.\n"
      "version: 1\nextends: {}\ndescription: {}\n"
      "trust: {{level: derived, evidence: calibrated to the microbenchmarks of one card}}\n",
      readings.date.substr(0, readings.date.find('\n')), yaml_string(base),
      yaml_string(readings.device.name));
  std::vector<std::string_view> open;
  for (const auto& [name, key] : keys) {
    const std::vector<std::string_view> path = split(name, '.');
    auto depth = std::ranges::mismatch(open, path).in1 - open.begin();
    for (; depth + 1 < std::ssize(path); ++depth)
      text += fmt::format("{}{:{}}{}:\n", depth == 0 ? "\n" : "", "", 2 * depth, path[depth]);
    text += fmt::format("{:{}}{}: {}  # {}\n", "", 2 * depth, path.back(), key.value, key.source);
    open = path;
  }
  return text;
}

}  // namespace

double solve_for(const Search& search, double wanted,
                 const std::function<double(double)>& reading) {
  constexpr int kMaxTries = 8;
  // Outside these bounds, the benchmark is probably limited by something other than the key.
  const double least = std::max(search.least, search.start / 4);
  const double most = std::min(search.most, std::max(search.start * 4, search.whole ? 16 : 0.25));
  std::map<double, double> errors;
  const auto attempt = [&](double value) {
    const double unit =
        search.whole ? 1 : std::pow(10, std::floor(std::log10(std::max(value, 1e-3))) - 2);
    value =
        std::clamp(std::round(value / unit) * unit, search.whole ? std::ceil(least) : least, most);
    if (!errors.contains(value)) errors[value] = reading(value) / wanted - 1;
    return value;
  };
  const auto nearer = [](const auto& a, const auto& b) {
    return std::abs(a.second) < std::abs(b.second);
  };

  double before = search.start;
  const double first_error = errors[before] = reading(before) / wanted - 1;
  if (std::abs(first_error) <= kNoise) return search.start;
  const double step = std::max(search.start / 8, search.whole ? 1 : 0.01);
  double latest = attempt(before + step <= most ? before + step : before - step);
  if (errors[latest] == first_error) latest = attempt(search.start * 0.75);
  for (int tries = 0; tries < kMaxTries && errors[latest] != errors[before]; ++tries) {
    const double slope = (errors[latest] - errors[before]) / (latest - before);
    before = std::exchange(latest, attempt(latest - errors[latest] / slope));
    if (std::abs(errors[latest]) < kNoise / 4) break;
  }
  const auto [best, error] = *std::ranges::min_element(errors, nearer);
  const bool explains =
      std::abs(error) < std::min(std::abs(first_error) - kNoise, std::abs(first_error) / 2);
  return explains ? best : search.start;
}

std::string calibrate(const Readings& readings, const std::vector<Microbenchmark>& benchmarks,
                      const std::string& base, int threads) {
  CalibratedKeys keys = keys_from_driver(readings.device, load_gpu(base));
  for (const Microbenchmark& next : benchmarks) {
    if (next.key.empty()) continue;
    const Search search = search_for(next.key, load_calibrated(base, keys));
    const double wanted = readings.values.at(next.name);
    std::map<double, double> simulated;
    const double value = solve_for(search, wanted, [&](double tried) {
      keys[next.key].value = fmt::format("{:g}", tried);
      return simulated[tried] = simulate_reading(next, load_calibrated(base, keys), threads);
    });
    keys[next.key] = {
        fmt::format("{:g}", value),
        fmt::format("measured: {:.4g} on the GPU, {:.4g} simulated", wanted, simulated.at(value))};
    spdlog::info("{}: {:g}{}", next.key, value,
                 value == search.start ? "" : fmt::format(" (the base has {:g})", search.start));
  }
  const bool is_file = std::ranges::count(built_in_gpus(), to_lower(base)) == 0;
  return calibrated_yaml(readings, is_file ? std::filesystem::absolute(base).string() : base, keys);
}

}  // namespace hgemmsim
