#pragma once

#include <functional>
#include <string>
#include <vector>

#include "validate/calibration/readings.hpp"

namespace hgemmsim {

/// A description of the measured GPU, as YAML that extends `base`. Sizes and clocks are the
/// driver's. Each benchmark that names a key then sets it, in order, to the value at which the
/// simulator gives the GPU's reading.
std::string calibrate(const Readings& readings, const std::vector<Microbenchmark>& benchmarks,
                      const std::string& base, int threads);

/// A search between `least` and `most` for the value whose monotonic `reading` is nearest to
/// `wanted`. The result stays at `start` unless another value is clearly better.
struct Search {
  double start, least, most;
  bool whole;
};
double solve_for(const Search& search, double wanted, const std::function<double(double)>& reading);

}  // namespace hgemmsim
