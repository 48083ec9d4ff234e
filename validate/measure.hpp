#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "validate/gpu/real_gpu.hpp"
#include "validate/measurements.hpp"

// Runs workloads on a real GPU. Each function throws InputError for a workload that cannot run
// there, and KernelFault if a kernel faults.
namespace hgemmsim {

enum class Timer : std::uint8_t {
  automatic,  ///< Use the profiler too, if it works.
  profiler,
  events,
};

struct MeasureOptions {
  Timer timer = Timer::automatic;
  int repeats = 7;
  std::vector<CacheState> cache_states = {CacheState::cold, CacheState::warm};
  std::filesystem::path program;         ///< The hgemmsim that the profiler is to run.
  std::filesystem::path outputs_folder;  ///< If set, output buffers are kept there, by hash.
  std::vector<std::string> dumps;        ///< BUFFER=FILE; for a single workload.
  std::optional<double> power_seconds;   ///< If set, board power is read this long per case.
};

/// Loads and compiles every case, so that a mistake shows before any GPU time is spent.
std::vector<Workload> prepare_cases(const std::vector<Case>& cases, const DeviceInfo& device);

/// The ladder's cases, less those that need features that this device's built-in config lacks.
std::vector<Case> ladder_cases_for(const DeviceInfo& device);

Measurements measure(const RealGpu& gpu, const std::vector<Workload>& workloads,
                     const MeasureOptions& options);

/// Launches each workload `repeats` times and nothing else, for a profiler to watch.
void launch_only(const RealGpu& gpu, const std::vector<Workload>& workloads, int repeats);

}  // namespace hgemmsim
