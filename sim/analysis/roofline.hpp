#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sim/report/report.hpp"

namespace hgemmsim::analysis {

/// Rates are over the launch's time, overhead included. A multiply-add is two operations.
struct Roofline {
  struct Level {
    std::string_view name;
    double bytes = 0, peak_gb_per_s = 0;
  };
  struct Ceiling {
    std::string_view name;
    double operations = 0, peak_tflops = 0;
  };

  double operations = 0, tflops = 0;
  std::vector<Level> levels;      ///< DRAM, L2, and the banks of L1 and shared memory.
  std::vector<Ceiling> ceilings;  ///< Tensor cores, half2 and f32.

  double intensity(const Level& level) const { return operations / level.bytes; }
  /// The lowest roof above this kernel: a level that it uses, or the ceiling of most of its work.
  std::pair<std::string_view, double> bound() const;
};

Roofline roofline_of(const Report& report);

}  // namespace hgemmsim::analysis
