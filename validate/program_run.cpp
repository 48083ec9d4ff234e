#include "validate/program_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "validate/stored_file.hpp"

namespace hgemmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramLaunch, kernel, grid, block, cycles, time_us,
                                   spread_percent)

namespace {

constexpr StoredFormat kProgramFormat = {"program measurements", "measure -- PROGRAM", 1};

}  // namespace

ProgramRun median_run(const std::vector<ProgramRun>& runs) {
  ProgramRun median = runs.at(0);
  const auto is_same = [](const ProgramLaunch& a, const ProgramLaunch& b) {
    return a.kernel == b.kernel && a.has_shape_of(b);
  };
  for (const ProgramRun& run : runs) {
    if (!std::ranges::equal(run.launches, median.launches, is_same))
      throw InputError("the program's launches differ from run to run; use --repeats 1");
  }
  for (std::size_t i = 0; i < median.launches.size(); ++i) {
    std::vector<double> cycles;
    std::vector<double> times;
    for (const ProgramRun& run : runs) {
      cycles.push_back(run.launches[i].cycles);
      times.push_back(run.launches[i].time_us);
    }
    const Reading reading = summarise(cycles);
    median.launches[i].cycles = reading.median;
    median.launches[i].spread_percent = reading.spread_percent;
    median.launches[i].time_us = summarise(times).median;
  }
  return median;
}

std::string valid_utf8(const std::string& text) {
  using nlohmann::json;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::string program_measurement_json(const ProgramMeasurement& measurement) {
  nlohmann::ordered_json json =
      kProgramFormat.start(measurement.device, measurement.date, measurement.toolkit);
  json.update({{"command", measurement.command},
               {"caches", cache_state_name(measurement.state)},
               {"repeats", measurement.repeats},
               {"exit_status", measurement.run.exit_status},
               {"output", measurement.run.output},
               {"launches", nlohmann::json(measurement.run.launches)}});
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

ProgramMeasurement read_program_measurement(const std::filesystem::path& file) {
  ProgramMeasurement measurement;
  kProgramFormat.read(file, [&](const nlohmann::json& json) {
    const std::string caches = json.at("caches");
    if (caches != "cold" && caches != "warm")
      throw InputError({file}, fmt::format("the caches are '{}', not cold or warm", caches));
    measurement = {json.at("device"),
                   json.at("date"),
                   json.at("toolkit"),
                   json.at("command"),
                   caches == "cold" ? CacheState::cold : CacheState::warm,
                   json.at("repeats"),
                   {json.at("launches"), json.at("output"), json.at("exit_status")}};
  });
  if (measurement.command.empty()) throw InputError({file}, "it names no program");
  for (const ProgramLaunch& launch : measurement.run.launches) {
    if (launch.cycles <= 0 || launch.time_us <= 0)
      throw InputError({file}, fmt::format("a launch of {} took no time", launch.kernel));
  }
  return measurement;
}

}  // namespace hgemmsim
