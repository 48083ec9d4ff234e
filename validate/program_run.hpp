#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "validate/measurements.hpp"

// What a whole program did on a GPU, real or simulated, and the file that keeps a real GPU's run.
namespace hgemmsim {

struct ProgramLaunch {
  using Extents = std::array<std::uint32_t, 3>;

  std::string kernel;  ///< Mangled.
  Extents grid{}, block{};
  double cycles = 0, time_us = 0;  ///< 0 if the kernel faulted.
  double spread_percent = 0;       ///< The range of the cycles over repeated runs.

  bool has_shape_of(const ProgramLaunch& other) const {
    return grid == other.grid && block == other.block;
  }
};

struct ProgramRun {
  std::vector<ProgramLaunch> launches;
  std::string output;  ///< The standard output.
  int exit_status = 0;
};

struct ProgramMeasurement {
  DeviceInfo device;
  std::string date, toolkit;
  std::vector<std::string> command;
  CacheState state = CacheState::cold;
  int repeats = 1;
  ProgramRun run;
};

/// The first of several runs of a program, with the median figures of each launch. Throws
/// InputError if the runs made different launches.
ProgramRun median_run(const std::vector<ProgramRun>& runs);

/// The text with each byte that is not UTF-8 replaced, as a JSON file holds it.
std::string valid_utf8(const std::string& text);

std::string program_measurement_json(const ProgramMeasurement& measurement);
/// Throws InputError if the file is damaged, or of another kind or version.
ProgramMeasurement read_program_measurement(const std::filesystem::path& file);

}  // namespace hgemmsim
