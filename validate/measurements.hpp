#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "validate/cases.hpp"

// What a real GPU did, and the file that keeps it. docs/validation.md describes each field.
namespace hgemmsim {

struct DeviceInfo {
  std::string name;
  int compute_capability = 0;  ///< 90 for Hopper.
  int sm_count = 0;
  std::int64_t l2_bytes = 0;
  int max_sm_clock_mhz = 0, memory_clock_mhz = 0, memory_bus_bits = 0;
  std::string driver_api;

  /// The target that this device's cubins are compiled for.
  std::string target() const;
  /// How the config departs from this device, one phrase each; none if it describes it.
  std::vector<std::string> differences_from(const GpuConfig& gpu) const;
};

/// The median of repeated readings, and their range as a percentage of it.
struct Reading {
  double median = 0, spread_percent = 0;
};
Reading summarise(std::vector<double> samples);

enum class CacheState : std::uint8_t { cold, warm };
std::string cache_state_name(CacheState state);

/// A launch on its own, as the profiler saw it.
struct Profile {
  Reading cycles;
  double active_cycles = 0, time_us = 0, sm_clock_mhz = 0;
  std::map<std::string, double> counters, warp_stalls;  ///< Under the simulator's names.
};

using Profiles = std::map<CacheState, Profile>;

/// Readings of the whole board while it repeated one launch without a pause.
struct PowerReading {
  double watts = 0, launch_us = 0, sm_clock_mhz = 0;
};

struct Measurement {
  Case launch;
  std::string kernel, code_hash, launch_hash;
  int registers = 0;
  std::map<std::string, std::string> output_hashes;  ///< By buffer.
  bool repeatable = true;                            ///< A second launch gave the same bits.
  Reading back_to_back_us;                           ///< Timed by CUDA events, with warm caches.
  std::optional<double> cublas_us;  ///< cuBLAS's back-to-back time for the same GEMM.
  Profiles profiles;                ///< Empty without a profiler.
  std::optional<PowerReading> power;
};

struct Measurements {
  DeviceInfo device;
  std::string date, toolkit, method;
  int repeats = 0;
  std::vector<Measurement> cases;
  std::optional<double> idle_watts;  ///< Power with a context open and nothing to run.
};

/// The contents of a measurements file. Workload paths are stored relative to `folder`.
std::string measurements_json(const Measurements& measurements,
                              const std::filesystem::path& folder);
/// Reads a measurements file. Throws InputError if it is damaged or of another version.
Measurements read_measurements(const std::filesystem::path& file);

/// Where output buffers are kept beside a measurements file, each under its hash.
std::filesystem::path kept_outputs_folder(const std::filesystem::path& file);

}  // namespace hgemmsim
