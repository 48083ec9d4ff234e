#include "validate/measurements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "validate/stored_file.hpp"

namespace hgemmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reading, median, spread_percent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PowerReading, watts, launch_us, sm_clock_mhz)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, cycles, active_cycles, time_us, sm_clock_mhz, counters,
                                   warp_stalls)

namespace {

namespace fs = std::filesystem;

constexpr StoredFormat kMeasurementsFormat{"measurements", "measure WORKLOAD", 1};

nlohmann::ordered_json measurement_json(const Measurement& measurement, const fs::path& folder) {
  const fs::path workload = measurement.launch.workload;
  nlohmann::ordered_json json = {
      {"workload", workload.is_absolute() ? fs::proximate(workload, folder) : workload},
      {"params", measurement.launch.overrides},
      {"kernel", measurement.kernel},
      {"registers", measurement.registers},
      {"code_hash", measurement.code_hash},
      {"launch_hash", measurement.launch_hash},
      {"output_hashes", measurement.output_hashes},
      {"repeatable", measurement.repeatable},
      {"back_to_back_us", nlohmann::json(measurement.back_to_back_us)}};
  if (measurement.cublas_us) json["cublas_us"] = *measurement.cublas_us;
  if (measurement.power) json["power"] = nlohmann::json(*measurement.power);
  for (const auto& [state, profile] : measurement.profiles)
    json[cache_state_name(state)] = nlohmann::json(profile);
  return json;
}

Measurement parse_measurement(const nlohmann::json& json, const fs::path& file) {
  const fs::path workload = json.at("workload").get<std::string>();
  Measurement measurement{
      .launch = {workload.has_extension() ? file.parent_path() / workload : workload,
                 json.at("params")},
      .kernel = json.at("kernel"),
      .code_hash = json.at("code_hash"),
      .launch_hash = json.at("launch_hash"),
      .registers = json.at("registers"),
      .output_hashes = json.at("output_hashes"),
      .repeatable = json.at("repeatable"),
      .back_to_back_us = json.at("back_to_back_us")};
  if (json.contains("cublas_us")) measurement.cublas_us = json.at("cublas_us").get<double>();
  bool positive = measurement.back_to_back_us.median > 0;
  if (json.contains("power")) {
    measurement.power = json.at("power").get<PowerReading>();
    positive = positive && measurement.power->watts > 0 && measurement.power->launch_us > 0;
  }
  for (const CacheState state : {CacheState::cold, CacheState::warm}) {
    if (!json.contains(cache_state_name(state))) continue;
    measurement.profiles[state] = json.at(cache_state_name(state));
    positive = positive && measurement.profiles[state].cycles.median > 0;
  }
  if (!positive)
    throw InputError({file}, fmt::format("a time of {} is not positive", workload.string()));
  return measurement;
}

}  // namespace

std::string DeviceInfo::target() const {
  if (const Target* known = find_target(compute_capability)) return std::string(known->name);
  // A GPU newer than the table has architecture-specific instructions, as its last row does.
  const bool is_newer = compute_capability > kTargets.back().compute_capability;
  return fmt::format("sm_{}{}", compute_capability, is_newer ? "a" : "");
}

std::vector<std::string> DeviceInfo::differences_from(const GpuConfig& gpu) const {
  std::vector<std::string> differences;
  const auto compare = [&](std::string_view what, std::int64_t simulated, std::int64_t real) {
    if (simulated != real)
      differences.push_back(fmt::format("{} {}, not {}", what, simulated, real));
  };
  if (gpu.isa.takes_sass()) compare("compute capability", gpu.isa.version(), compute_capability);
  compare("SM count", gpu.sm.count, sm_count);
  compare("L2 size in KiB", gpu.l2.bytes >> 10, l2_bytes >> 10);
  return differences;
}

Reading summarise(std::vector<double> samples) {
  std::ranges::sort(samples);
  const double median = (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
  const double spread = median == 0 ? 0 : (samples.back() - samples.front()) / median;
  return {std::round(median * 1000) / 1000, std::round(spread * 1000) / 10};
}

std::string cache_state_name(CacheState state) {
  return state == CacheState::cold ? "cold" : "warm";
}

std::string measurements_json(const Measurements& measurements, const fs::path& folder) {
  nlohmann::ordered_json json =
      kMeasurementsFormat.start(measurements.device, measurements.date, measurements.toolkit);
  json["method"] = measurements.method;
  json["repeats"] = measurements.repeats;
  if (measurements.idle_watts) json["idle_watts"] = *measurements.idle_watts;
  for (const Measurement& measurement : measurements.cases)
    json["cases"].push_back(measurement_json(measurement, folder));
  return json.dump(1) + "\n";
}

Measurements read_measurements(const fs::path& file) {
  Measurements measurements;
  kMeasurementsFormat.read(file, [&](const nlohmann::json& json) {
    measurements = {json.at("device"), json.at("date"), json.at("toolkit"), json.at("method"),
                    json.at("repeats")};
    if (json.contains("idle_watts")) measurements.idle_watts = json.at("idle_watts").get<double>();
    for (const nlohmann::json& entry : json.at("cases"))
      measurements.cases.push_back(parse_measurement(entry, file));
  });
  if (measurements.cases.empty()) throw InputError({file}, "it holds no case");
  return measurements;
}

fs::path kept_outputs_folder(const fs::path& file) {
  return fs::path(file).replace_extension(".outputs");
}

}  // namespace hgemmsim
