#include "validate/measure.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "sim/base/platform/environment.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "sim/workload/kernel_code.hpp"
#include "sim/workload/make_launch.hpp"
#include "validate/gpu/cublas.hpp"
#include "validate/gpu/device_launch.hpp"
#include "validate/gpu/power_meter.hpp"
#include "validate/gpu/profiler.hpp"
#include "validate/like_with_like.hpp"

namespace hgemmsim {
namespace {

constexpr std::string_view kEventMethod =
    "back_to_back_us and cublas_us: CUDA events around a graph of ten launches, caches warm.";
constexpr std::string_view kProfilerMethod =
    " cold and warm: Nsight Compute on single launches, with and without a flush of the caches, "
    "clocks not locked.";
constexpr std::string_view kPowerMethod =
    " power: NVML's energy counter for the board, over {} s of launches in a row.";

std::map<std::string, std::string> hash_outputs(const DeviceLaunch& launch,
                                                const std::filesystem::path& keep_in) {
  std::map<std::string, std::string> hashes;
  for (const std::size_t index : launch.outputs()) {
    const Buffer output = launch.download(index);
    const std::string& hash = hashes[output.spec().name] = output.hash();
    if (!keep_in.empty()) output.dump(keep_in / hash);
  }
  return hashes;
}

Measurement measure_by_events(const RealGpu& gpu, const Cublas& cublas, const Workload& workload,
                              const MeasureOptions& options) {
  DeviceLaunch launch(gpu, workload);
  Measurement measurement{.launch = case_of(workload),
                          .kernel = launch.kernel().name,
                          .code_hash = launch.kernel().code_hash,
                          .launch_hash = launch_hash(workload),
                          .registers = static_cast<int>(launch.kernel().registers),
                          .output_hashes = hash_outputs(launch, options.outputs_folder)};
  for (const std::string& text : options.dumps) {
    const DumpRequest dump = parse_dump_request(workload, text);
    launch.download(dump.buffer).dump(dump.file);
  }
  launch.run_afresh();
  measurement.repeatable = hash_outputs(launch, {}) == measurement.output_hashes;
  measurement.back_to_back_us = gpu.time_back_to_back([&] { launch.enqueue(); }, options.repeats);
  measurement.cublas_us = cublas.time_gemm(workload, launch, options.repeats);
  if (options.power_seconds) {
    measurement.power =
        PowerMeter(gpu, *options.power_seconds).under_load([&] { launch.enqueue(); });
  }
  return measurement;
}

void add_profiles(const std::vector<Workload>& workloads, const MeasureOptions& options,
                  Measurements& measurements) try {
  const auto profiles =
      profile_workloads(options.program, workloads, options.cache_states, options.repeats, true);
  for (std::size_t i = 0; i < profiles.size(); ++i) measurements.cases[i].profiles = profiles[i];
  measurements.method += kProfilerMethod;
} catch (const InputError& error) {
  if (options.timer == Timer::profiler) throw;
  spdlog::warn("timed by events alone, with no cycles or counters: {}", error.what());
}

}  // namespace

std::vector<Workload> prepare_cases(const std::vector<Case>& cases, const DeviceInfo& device) {
  std::vector<Workload> workloads;
  workloads.reserve(cases.size());
  for (const Case& next : cases)
    workloads.push_back(load_workload(next.workload, next.overrides, device.sm_count));
  for (const Workload& workload : workloads)
    make_launch(workload,
                choose_cubin_kernel(workload, load_cubin(workload, device.target())).parameters);
  return workloads;
}

std::vector<Case> ladder_cases_for(const DeviceInfo& device) {
  std::vector<Case> cases = ladder_cases();
  std::erase_if(cases, [&](const Case& next) { return !has_features_for(device, next); });
  return cases;
}

Measurements measure(const RealGpu& gpu, const std::vector<Workload>& workloads,
                     const MeasureOptions& options) {
  const std::optional<std::string> ptxas = tool_version("ptxas");
  Measurements measurements{.device = gpu.info(),
                            .date = today(),
                            .toolkit = ptxas.value_or("none"),
                            .method = std::string(kEventMethod),
                            .repeats = options.repeats};
  if (options.power_seconds) {
    measurements.idle_watts = PowerMeter(gpu, *options.power_seconds).idle_watts();
    measurements.method += fmt::format(kPowerMethod, *options.power_seconds);
  }
  const Cublas cublas(gpu);
  for (const Workload& workload : workloads) {
    const std::string label = case_label(workload, gpu.info().sm_count);
    try {
      measurements.cases.push_back(measure_by_events(gpu, cublas, workload, options));
    } catch (const KernelFault& fault) {
      throw KernelFault(fmt::format("{}: {}", label, fault.what()));
    } catch (const InputError& error) {
      throw InputError({label}, error.what());
    }
  }
  if (options.timer != Timer::events) add_profiles(workloads, options, measurements);
  return measurements;
}

void launch_only(const RealGpu& gpu, const std::vector<Workload>& workloads, int repeats) {
  for (const Workload& workload : workloads) {
    DeviceLaunch launch(gpu, workload);
    for (int i = 1; i < repeats; ++i) launch.run_afresh();
  }
}

}  // namespace hgemmsim
