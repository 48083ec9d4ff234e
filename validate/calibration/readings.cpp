#include "validate/calibration/readings.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "validate/gpu/device_launch.hpp"
#include "validate/gpu/profiler.hpp"
#include "validate/like_with_like.hpp"
#include "validate/stored_file.hpp"

namespace hgemmsim {
namespace {

constexpr StoredFormat kReadingsFormat{"readings", "microbench", 1};

Workload workload_on(const RealGpu& gpu, const Microbenchmark& benchmark) {
  return load_workload(benchmark.launch.workload, benchmark.launch.overrides, gpu.info().sm_count);
}

double read_directly(const RealGpu& gpu, const Microbenchmark& benchmark, int repeats) {
  const Workload workload = workload_on(gpu, benchmark);
  DeviceLaunch launch(gpu, workload);
  if (benchmark.source == Microbenchmark::Source::queued_ns)
    return gpu.time_back_to_back([&] { launch.enqueue(); }, repeats).median * 1000 /
           benchmark.steps;
  std::vector<double> samples;
  for (int i = 0; i < repeats; ++i) {
    launch.enqueue();
    gpu.synchronise();
    samples.push_back(benchmark.read_from(launch.download(workload.buffer_index("cycles"))));
  }
  return summarise(samples).median;
}

void add_profiled(const RealGpu& gpu, const std::vector<Microbenchmark>& benchmarks,
                  CacheState state, bool counters, const MeasureOptions& options,
                  Readings& readings) try {
  std::vector<const Microbenchmark*> chosen;
  std::vector<Workload> workloads;
  for (const Microbenchmark& next : benchmarks) {
    if (next.source != Microbenchmark::Source::profiler || next.state != state ||
        next.counter.empty() == counters)
      continue;
    chosen.push_back(&next);
    workloads.push_back(workload_on(gpu, next));
  }
  if (chosen.empty()) return;
  const std::vector<Profiles> profiles = profile_workloads(
      options.program, workloads, {state}, counters ? 1 : options.repeats, counters);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Profile& profile = profiles[i].at(state);
    if (counters && !profile.counters.contains(chosen[i]->counter)) continue;
    readings.values[chosen[i]->name] =
        (counters ? profile.counters.at(chosen[i]->counter) : profile.cycles.median) /
        chosen[i]->steps;
  }
} catch (const InputError& error) {
  spdlog::warn("some readings need the profiler, and are left out: {}", error.what());
}

}  // namespace

Readings take_readings(const RealGpu& gpu, std::vector<Microbenchmark> benchmarks,
                       const MeasureOptions& options) {
  const std::size_t lacked = std::erase_if(benchmarks, [&](const Microbenchmark& next) {
    return !has_features_for(gpu.info(), next.launch);
  });
  if (lacked > 0)
    spdlog::info("leaving out {} microbenchmarks of instructions that this GPU lacks", lacked);
  Readings readings{
      .device = gpu.info(), .date = today(), .toolkit = tool_version("ptxas").value_or("none")};
  for (const Microbenchmark& next : benchmarks) {
    if (next.source == Microbenchmark::Source::profiler) continue;
    try {
      const double value = read_directly(gpu, next, options.repeats);
      readings.values[next.name] = value;
    } catch (const InputError& error) {
      spdlog::warn("{} is left out: {}", next.name, error.what());
    }
  }
  for (const CacheState state : {CacheState::cold, CacheState::warm}) {
    for (const bool counters : {false, true})
      add_profiled(gpu, benchmarks, state, counters, options, readings);
  }
  if (readings.values.empty()) throw InputError("no microbenchmark could run on this GPU");
  return readings;
}

std::string readings_json(const Readings& readings) {
  nlohmann::ordered_json json =
      kReadingsFormat.start(readings.device, readings.date, readings.toolkit);
  for (const auto& [name, value] : readings.values)
    json["readings"][name] = std::round(value * 1000) / 1000;
  return json.dump(1) + "\n";
}

Readings load_readings(const std::string& name_or_file) {
  const std::filesystem::path stored =
      data_folder() / "validate" / "readings" / (to_lower(name_or_file) + ".json");
  std::error_code ignored;
  const std::filesystem::path file =
      std::filesystem::exists(stored, ignored) ? stored : std::filesystem::path(name_or_file);
  if (!file.has_extension() && !std::filesystem::exists(file, ignored)) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(stored.parent_path(), ignored))
      names.push_back(entry.path().stem());
    std::ranges::sort(names);
    throw InputError(fmt::format("there are no stored readings of '{}'{}", name_or_file,
                                 suggest(name_or_file, names)));
  }
  Readings readings;
  kReadingsFormat.read(file, [&](const nlohmann::json& json) {
    readings = {json.at("device"), json.at("date"), json.at("toolkit"), json.at("readings")};
  });
  for (const auto& [name, value] : readings.values)
    if (value <= 0)
      throw InputError({file}, fmt::format("the reading of {} is not positive", name));
  return readings;
}

std::vector<Microbenchmark> with_readings(std::vector<Microbenchmark> benchmarks,
                                          const Readings& readings) {
  std::erase_if(benchmarks,
                [&](const Microbenchmark& next) { return !readings.values.contains(next.name); });
  if (benchmarks.empty())
    throw InputError(
        fmt::format("none of these microbenchmarks was read on the {}", readings.device.name));
  return benchmarks;
}

}  // namespace hgemmsim
