#pragma once

#include <string>
#include <vector>

#include "sim/config/gpu_files.hpp"

namespace hgemmsim::study {

/// One simulation, as the arguments of `hgemmsim run`.
struct Point {
  std::string input;  ///< A built-in kernel, a workload file or a trace.
  std::string gpu = kDefaultGpu;
  std::vector<std::string> settings;  ///< KEY=VALUE, applied in order.
  std::string shape;                  ///< MxNxK, or empty for the workload's own.
  std::vector<std::string> params;    ///< NAME=VALUE.
  std::vector<std::string> flags;     ///< Flags for nvcc.
  std::string isa = "auto";
  bool warm = false;
  bool check = false;  ///< Compute the values too, and check them.
  bool fast = false;   ///< Estimate a large launch from samples.

  /// The shell command that gives the same report.
  std::string command() const;

  bool operator==(const Point&) const = default;
};

/// "MxNxK" for any spelling that --mnk takes. Throws InputError.
std::string plain_shape(const std::string& sizes);

}  // namespace hgemmsim::study
