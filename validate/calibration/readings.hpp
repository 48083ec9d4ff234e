#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "validate/calibration/suite.hpp"
#include "validate/measure.hpp"

namespace hgemmsim {

/// What the microbenchmarks gave on one real GPU.
struct Readings {
  DeviceInfo device;
  std::string date, toolkit;
  std::map<std::string, double> values;  ///< By Microbenchmark::name.
};

/// Runs the benchmarks on the GPU. A benchmark that it cannot run, or that needs a profiler that
/// does not work, is left out with a warning.
Readings take_readings(const RealGpu& gpu, std::vector<Microbenchmark> benchmarks,
                       const MeasureOptions& options);

std::string readings_json(const Readings& readings);
/// Reads the stored readings of a built-in GPU, or a file. Throws InputError.
Readings load_readings(const std::string& name_or_file);

/// The benchmarks that have a reading. Throws InputError if none has.
std::vector<Microbenchmark> with_readings(std::vector<Microbenchmark> benchmarks,
                                          const Readings& readings);

}  // namespace hgemmsim
