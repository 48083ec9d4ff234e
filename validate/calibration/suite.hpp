#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/driver/session.hpp"
#include "validate/measurements.hpp"

namespace hgemmsim {

/// One line of validate/microbenchmarks/suite.csv: a launch, and one number to read from it.
struct Microbenchmark {
  enum class Source : std::uint8_t {
    slowest,    ///< The largest element of the buffer `cycles`.
    mean,       ///< The mean of the non-zero elements of `cycles`.
    element,    ///< One element of `cycles`.
    queued_ns,  ///< The time of one of several back-to-back launches.
    profiler,   ///< The cycles or a counter of a launch on its own.
  };

  std::string topic;
  std::string name;  ///< The workload, parameters and reading; the key in a readings file.
  Case launch;
  double steps = 1;  ///< The raw reading is divided by this.
  Source source = Source::slowest;
  std::size_t element = 0;
  CacheState state = CacheState::cold;
  std::string counter;  ///< Empty for the profiler's cycles.
  std::string key;      ///< The config key that it determines, if any.

  /// The reading, for a source in the buffer `cycles`.
  double read_from(const Buffer& cycles) const;
};

/// The benchmarks whose topic, name or key contains one of `words`, or all if `words` is empty.
/// Throws InputError if none matches.
std::vector<Microbenchmark> load_microbenchmarks(const std::vector<std::string>& words);

/// The reading that the simulator gives.
double simulate_reading(const Microbenchmark& benchmark, const GpuConfig& gpu, int threads);

}  // namespace hgemmsim
