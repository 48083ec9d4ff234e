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
    mean,       ///< The mean of those that are not 0.
    element,    ///< One of them.
    queued_ns,  ///< The time of a launch among others.
    profiler,   ///< The cycles or a counter of a launch on its own.
  };

  std::string topic;
  std::string name;  ///< Its workload, parameters and reading, which identify it in a file.
  Case launch;
  double steps = 1;  ///< What was read is divided by this.
  Source source = Source::slowest;
  std::size_t element = 0;
  CacheState state = CacheState::cold;
  std::string counter;  ///< Empty for the profiler's cycles.
  std::string key;      ///< The config key that it determines, if any.

  /// The reading, for a source in the buffer `cycles`.
  double read_from(const Buffer& cycles) const;
};

/// Those whose topic, name or key contains one of `words`; all if there are none. Throws InputError
/// if none does.
std::vector<Microbenchmark> load_microbenchmarks(const std::vector<std::string>& words);

/// The reading that the simulator gives.
double simulate_reading(const Microbenchmark& benchmark, const GpuConfig& gpu, int threads);

}  // namespace hgemmsim
